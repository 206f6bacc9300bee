profile: cpu
gru_size: 250
input_dropout: 0.1
dropout: 0.2
max_epochs: 100
encoder: FacebookAI/roberta-base
other_encoders: [answerdotai/ModernBERT-base, FacebookAI/roberta-large, answerdotai/ModernBERT-large]
student: answerdotai/ModernBERT-base
study_share: 0.25
study_epochs: 2
tuned_share: 0.6
epochs: 3
learning_rate: 0.001
ranking: 0.5
changes: [Half the rate, Twice the rate, Word features, All layers but the first]
extra_seeds: 1
unlabelled_lines: 12288
with_slides: true
student_epochs: 2
precision: auto
int8: true
jobs: 2
seed: 0
sample_results: false

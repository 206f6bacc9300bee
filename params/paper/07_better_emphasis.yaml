profile: paper
gru_size: 250
input_dropout: 0.1
dropout: 0.2
max_epochs: 100
encoder: FacebookAI/roberta-base
other_encoders: [answerdotai/ModernBERT-base, FacebookAI/roberta-large, answerdotai/ModernBERT-large]
student: answerdotai/ModernBERT-base
study_share: 0.9
study_epochs: 4
tuned_share: 0.9
epochs: 5
learning_rate: 0.0005
ranking: 0.5
changes: [Half the rate, Twice the rate, Word features, Four times the ranking loss, Two more epochs, All layers but the first]
extra_seeds: 2
unlabelled_lines: 102400
with_slides: true
student_epochs: 3
precision: auto
int8: false
jobs: 1
seed: 0
sample_results: false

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
precision: auto
seed: 0
sample_results: false

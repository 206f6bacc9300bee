profile: demo
readings: [Loss by sentence, Majority warm-up]
encoder: google-bert/bert-base-cased
uncased_encoder: google-bert/bert-base-uncased
top_layers: 2
seeds: [0, 1]
timed_batches: 2
gru_size: 32
feed_forward_size: 24
input_dropout: 0.0
dropout: 0.0
learning_rate: 0.003
batch_size: 16
patience: 2
max_epochs: 3
precision: float32
jobs: 1
scheduler: ""
sample_results: false

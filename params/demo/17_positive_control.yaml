profile: demo
encoder: google-bert/bert-base-cased
pooling: max
seeds: [0, 1]
gru_size: 16
feed_forward_size: 24
input_dropout: 0.0
dropout: 0.0
learning_rate: 0.005
batch_size: 4
patience: 2
max_epochs: 4
precision: float32
jobs: 1
scheduler: ""
sample_results: false

profile: paper
encoder: google-bert/bert-base-cased
pooling: max
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
gru_size: 250
feed_forward_size: 150
input_dropout: 0.1
dropout: 0.2
learning_rate: 0.001
batch_size: 32
patience: 2
max_epochs: 100
precision: auto
jobs: 1
scheduler: ""
sample_results: false

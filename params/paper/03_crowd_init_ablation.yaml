profile: paper
encoder: google-bert/bert-base-cased
pooling: max
sigmas: [0.0, 0.1, 0.2, 0.4, 1.0, 1.2]
seeds: [0, 1, 2, 3, 4]
extra_draws: 15
draw_seeds: [0, 1, 2, 3, 4]
short_cap: 12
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

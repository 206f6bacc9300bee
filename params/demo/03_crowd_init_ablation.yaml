profile: demo
encoder: google-bert/bert-base-cased
pooling: max
sigmas: [0.0, 0.4, 1.0]
seeds: [0, 1, 2]
extra_draws: 0
draw_seeds: [0, 1, 2]
short_cap: 12
gru_size: 32
feed_forward_size: 24
input_dropout: 0.0
dropout: 0.0
learning_rate: 0.003
batch_size: 16
patience: 2
max_epochs: 6
precision: float32
jobs: 1
scheduler: ""
sample_results: false

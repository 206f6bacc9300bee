profile: cpu
readings:
  - Batches of 8
  - Loss by sentence
  - Majority of emphasis
  - Majority warm-up
  - BERT's top tuned
  - Last four layers
  - Uncased BERT
encoder: google-bert/bert-base-cased
uncased_encoder: google-bert/bert-base-uncased
top_layers: 2
seeds: [0, 1, 2]
timed_batches: 40
gru_size: 250
feed_forward_size: 150
input_dropout: 0.1
dropout: 0.2
learning_rate: 0.001
batch_size: 32
patience: 2
max_epochs: 100
precision: auto
jobs: 2
scheduler: ""
sample_results: false

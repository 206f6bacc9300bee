profile: demo
resamples: 1000
seed: 0
sample_results: false

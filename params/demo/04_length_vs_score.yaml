profile: demo
resamples: 200
seed: 0
sample_results: false

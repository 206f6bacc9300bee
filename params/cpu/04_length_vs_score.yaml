profile: cpu
resamples: 1000
seed: 0

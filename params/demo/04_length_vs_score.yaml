profile: demo
resamples: 200
seed: 0

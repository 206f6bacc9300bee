profile: paper
resamples: 1000
seed: 0

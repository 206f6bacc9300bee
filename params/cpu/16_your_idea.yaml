profile: cpu
layer: ""
merger: ""
seeds: [0, 1, 2, 3, 4]
data: [VLDB, dev-clean, dev-other]

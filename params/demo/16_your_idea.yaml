profile: demo
layer: ""
merger: ""
seeds: [0, 1]
data: [VLDB]

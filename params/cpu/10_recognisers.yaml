profile: cpu
run_rover: true
refit: false

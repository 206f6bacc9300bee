profile: cpu
run_rover: true

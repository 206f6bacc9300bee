profile: paper
run_rover: true

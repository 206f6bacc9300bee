profile: paper
run_rover: true
refit: true

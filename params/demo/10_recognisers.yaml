profile: demo
run_rover: false
refit: false

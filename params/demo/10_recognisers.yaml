profile: demo
run_rover: false

"""The ways to run each model of the part `runtimes`. Each imports its own needs, since start-up is timed."""

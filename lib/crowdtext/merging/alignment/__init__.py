"""From a task's answers to its confusion network."""

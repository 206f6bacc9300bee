"""How far to rely on each answer, and what kind of task it answers."""

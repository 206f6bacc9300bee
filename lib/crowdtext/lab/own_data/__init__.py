"""For notebook 08: its files, the order of its steps, and how it shows a user's text."""

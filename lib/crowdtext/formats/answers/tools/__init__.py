"""The exports whose shape only their tool explains, and the order in which a page's regions are read."""

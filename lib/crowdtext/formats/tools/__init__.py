"""The exports whose shape only their annotation tool explains, a file or folder a tool."""

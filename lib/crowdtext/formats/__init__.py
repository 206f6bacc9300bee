"""Every reader and writer. None knows a method."""

"""Zooniverse's classifications, as exported or flattened."""

"""Normalised words, tokens as they were typed, and the ways between the two."""

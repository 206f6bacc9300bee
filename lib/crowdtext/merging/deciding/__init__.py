"""Choosing one word in each slot of a confusion network."""

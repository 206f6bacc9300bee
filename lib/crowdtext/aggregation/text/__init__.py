"""Normalised words, tokens as they were typed, and the ways between the two."""

from crowdtext.released import old_names

__getattr__ = old_names(__name__)

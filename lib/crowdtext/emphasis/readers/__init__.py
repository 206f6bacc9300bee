"""Exports of marked spans, as one table of words."""

from crowdtext.released import old_names

__getattr__ = old_names(__name__)

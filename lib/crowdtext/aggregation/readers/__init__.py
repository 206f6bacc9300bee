"""Exports of transcriptions, as one tidy table."""

from crowdtext.released import old_names

__getattr__ = old_names(__name__)

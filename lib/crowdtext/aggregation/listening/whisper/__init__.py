"""The recogniser. Start at `scoring.py`."""

from crowdtext.released import old_names

__getattr__ = old_names(__name__)

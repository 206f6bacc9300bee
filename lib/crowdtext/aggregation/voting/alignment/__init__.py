"""From a task's answers to its confusion network."""

from crowdtext.released import old_names

__getattr__ = old_names(__name__)

"""Learn from noisy crowd labels on text. See `crowdtext.aggregation` and `crowdtext.emphasis`."""

from crowdtext.errors import InputError

__all__ = ["InputError"]

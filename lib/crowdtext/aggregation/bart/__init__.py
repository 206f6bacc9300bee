"""The method of Orzhenovskii (2021): a fine-tuned sequence model reads the answers in several orders."""

from crowdtext.released import old_names

__getattr__ = old_names(__name__)

"""Choose the words to emphasise in a short text. Only the names in `__all__` are public."""

from crowdtext.emphasis.metrics import match
from crowdtext.emphasis.model import EmphasisModel
from crowdtext.emphasis.word import Word
from crowdtext.formats.spans.files import read_highlights
from crowdtext.formats.spans.semeval import read_semeval

__all__ = ["EmphasisModel", "Word", "match", "read_highlights", "read_semeval"]

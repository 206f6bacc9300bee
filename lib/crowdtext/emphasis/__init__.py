"""Choose the words to emphasise in a short text. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from crowdtext.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from crowdtext.emphasis.metrics import match
    from crowdtext.emphasis.model import EmphasisModel
    from crowdtext.emphasis.word import Word
    from crowdtext.formats.spans.files import read_highlights
    from crowdtext.formats.spans.semeval import read_semeval
else:
    __getattr__, __dir__ = lazy_names(
        __name__,
        {
            "match": "emphasis.metrics",
            "EmphasisModel": "emphasis.model",
            "Word": "emphasis.word",
            "read_highlights": "formats.spans.files",
            "read_semeval": "formats.spans.semeval",
        },
    )

__all__ = ["EmphasisModel", "Word", "match", "read_highlights", "read_semeval"]

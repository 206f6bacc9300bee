"""What a reader sees of a word at a glance, and an encoder's pieces hide: its case, length and place."""

import math

import numpy as np
import numpy.typing as npt

WORD_FEATURES = 11


def word_features(sentence: list[str]) -> npt.NDArray[np.float32]:
    """(words, `WORD_FEATURES`). Case also counts against the rest, since a headline is all in capitals."""
    lettered = [word for word in sentence if word[:1].isalpha()] or [""]
    capitals = sum(word.isupper() and len(word) > 1 for word in lettered) / len(lettered)
    initials = sum(word[:1].isupper() for word in lettered) / len(lettered)
    lower = [word.lower() for word in sentence]
    rows = []
    for at, word in enumerate(sentence):
        shouts, is_titled = word.isupper() and len(word) > 1, word[:1].isupper()
        ends_phrase = not "".join(sentence[at + 1 : at + 2])[:1].isalnum()
        rows.append(
            [
                shouts,
                shouts * (1 - capitals),
                is_titled,
                is_titled * (1 - initials) * (at > 0),
                word[:1].isdigit(),
                not word[:1].isalnum(),
                math.log1p(min(len(word), 20)) - 1.5,
                lower[at] in lower[:at],
                at == 0,
                ends_phrase,
                at / len(sentence),
            ]
        )
    return np.array(rows, dtype=np.float32)

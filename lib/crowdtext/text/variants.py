"""The spellings of one word in its script: with or without its marks, or with letters that sound alike."""

import re
import unicodedata
from functools import lru_cache

# Accents and tone marks, Hebrew's points, and Arabic's short vowels, hamzas and stretching line. The vowel
# signs of Indic scripts and Thai are letters, as is the Cyrillic й, and stay. So does the stroke of ≠.
_OPTIONAL = re.compile(
    "(?<![\u0400-\u04ff])[\u0300-\u0337\u0339-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]"
)
# Amharic has several rows of syllables for each of h, s, the glottal stop and ts.
_ROWS = {"ሐ": "ሀ", "ኀ": "ሀ", "ሠ": "ሰ", "ዐ": "አ", "ፀ": "ጸ"}
_SAME = {ord(row) + vowel: ord(usual) + vowel for row, usual in _ROWS.items() for vowel in range(7)}
_SAME |= {ord(one): ord(other) for one, other in zip("ةىیکٱ", "هييكا", strict=True)}


@lru_cache(maxsize=100_000)
def bare(word: str) -> str:
    """What its variants share.

    >>> bare("ọjọ́"), bare("أَحْمَد") == bare("احمد"), bare("ሠላም") == bare("ሰላም"), bare("किताब")
    ('ojo', True, True, 'किताब')
    >>> bare("≠") == bare("=")
    False
    """
    return word if word.isascii() else _OPTIONAL.sub("", unicodedata.normalize("NFD", word)).translate(_SAME)

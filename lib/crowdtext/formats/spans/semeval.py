"""The files of SemEval-2020 Task 10: one word a line, and a blank line between sentences."""

import math
import re
from pathlib import Path

import numpy as np
import numpy.typing as npt
import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.tables.delimited import split_at_tabs
from crowdtext.runtime.files import read_text

TAGS = ("B", "I", "O")
OUTSIDE = TAGS.index("O")
MISSING = -1
SUBSETS = {"S": "Spark", "Q": "Quotes"}

_TAG_LIST = re.compile(r"[BIO](\|[BIO])*", re.IGNORECASE)
_NUMBERED_ID = re.compile(r"([A-Za-z]+_\d+)_\d+")


def looks_like_semeval(text: str, tagged: bool = False) -> bool:
    """Whether any line starts with an id such as `S_12_0` and a tab, which tells it from plain lines.

    A table of answers may have such ids too. With `tagged`, a word and its tags must follow any id.
    """
    start = rf'[ "]*{_NUMBERED_ID.pattern}[ "]*\t'
    if tagged:
        start = rf'({start}[^\t\n]+\t[ "]*[BIO]|([^\t\n]+\t){{2}}[ "]*(?i:[BIO](\|[BIO])+))[ "]*(\t|$)'
    return re.search(f"^{start}", text, re.MULTILINE) is not None


def read_semeval(path: str | Path) -> pd.DataFrame:
    """One row a word: `sentence` (0, 1, ...), `id`, `word` and `subset`.

    A labelled file adds `tags` and `emphasis`, the share of annotators who chose B or I.
    A file of predictions adds `emphasis` alone.

    Args:
        path: A file with an id and a word on each line, then tags such as `B|I|O`, a score, or nothing.
            B begins an emphasised span, I goes on with it, and O is outside any.

    Example:
        >>> from crowdtext.sample import FOLDER
        >>> read_semeval(FOLDER / "emphasis_dev.tsv").columns.tolist()
        ['sentence', 'id', 'word', 'subset', 'tags', 'emphasis']
    """
    path = Path(path)
    lines = [split_at_tabs(line.rstrip()) for line in read_text(path).split("\n")]
    # A title or a header may stand above the first numbered id.
    first = next((at for at, fields in enumerate(lines) if _NUMBERED_ID.fullmatch(fields[0])), 0)
    rows: list[dict[str, str | int | float]] = []
    sentence, previous, after_blank = -1, None, True
    for number, fields in enumerate(lines[first:], start=first + 1):
        if not any(fields):
            after_blank = True
            continue
        row = _parse_word(fields, f"{path}, line {number}")
        # Numbered ids still part the sentences after an editor has added or dropped blank lines.
        numbered = _NUMBERED_ID.fullmatch(fields[0])
        if (numbered[1] != previous) if numbered else after_blank:
            sentence += 1
        previous, after_blank = numbered and numbered[1], False
        rows.append({"sentence": sentence, **row})
        if _shape(rows[-1]) != _shape(rows[0]):
            raise InputError(
                f"{path}, line {number}: has {_shape(rows[-1])}, but the first word has {_shape(rows[0])}. "
                "Give every word the same columns, and check that the file is not cut short."
            )
    if not rows:
        raise InputError(f"{path}: has no words. Give a SemEval file with an id and a word on each line.")
    return pd.DataFrame(rows)


def _parse_word(fields: list[str], place: str) -> dict[str, str | float]:
    if len(fields) < 2 or not all(fields[:2]):
        raise InputError(f"{place}: expected an id, a tab and a word. Save the file tab-separated.")
    row: dict[str, str | float] = {
        "id": fields[0],
        "word": fields[1],
        "subset": SUBSETS.get(fields[0].split("_")[0].upper(), "Other"),
    }
    if len(fields) == 2:
        return row
    if _TAG_LIST.fullmatch(fields[2]):
        tags = fields[2].upper()
        return row | {"tags": tags, "emphasis": (tags.count("B") + tags.count("I")) / len(tags.split("|"))}
    try:
        score = float(fields[2])
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise InputError(f"{place}: {fields[2]!r} should be tags such as B|I|O or a score such as 0.25.")
    return row | {"emphasis": score}


def _shape(row: dict[str, str | int | float]) -> str:
    if "tags" in row:
        return f"{str(row['tags']).count('|') + 1} tags"
    return "a score" if "emphasis" in row else "no tags or score"


def format_semeval(words: pd.DataFrame) -> str:
    """Id, word and score. Scores are fixed-point because the organisers' scorer compares them as strings."""
    lines = words["id"] + "\t" + words["word"] + "\t" + words["emphasis"].map("{:.8f}\n".format)
    return "\n".join(lines.groupby(words["sentence"]).agg("".join))


def sentences_of(words: pd.DataFrame) -> list[list[str]]:
    return words.groupby("sentence")["word"].agg(list).tolist()


def tag_matrix(words: pd.DataFrame) -> npt.NDArray[np.int64]:
    """Shape (words, annotators): each tag's position in `TAGS`."""
    return np.array([[TAGS.index(tag) for tag in tags.split("|")] for tags in words["tags"]], dtype=np.int64)

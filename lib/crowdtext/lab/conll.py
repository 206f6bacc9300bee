"""Named entities in CoNLL-2003 news, marked by 47 MTurk workers (Rodrigues, Pereira and Ribeiro, 2014)."""

import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import pandas as pd
from rapidfuzz.distance import Indel

from crowdtext.evaluation.entities import well_formed
from crowdtext.lab.datasets import locate

TAGS = ("O", *(f"{place}-{kind}" for kind in ("LOC", "MISC", "ORG", "PER") for place in "BI"))
Sentence = list[tuple[str, str]]


def load_crowd(find: Callable[[str], Path] = locate) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two tables with the same rows, one for each word of the documents that some worker marked.

    The first has `half` (val or test), `document`, `sentence` (0, 1, ...), `word` and the experts' `tag`.
    The second has a column of tags for each worker, with NaN in the documents that they didn't mark.
    """
    with zipfile.ZipFile(find("conll-mturk/task1.zip")) as archive:
        files = {
            PurePosixPath(name): _sentences(archive.read(name).decode())
            for name in sorted(archive.namelist())
            if name.startswith("task1/") and name.endswith(".txt")
        }
    answers = {path: own for path, own in files.items() if "mturk_train_data" in path.parts}
    truths = {
        (half, name): files[PurePosixPath("task1", half, "ground_truth", f"{name}.txt")]
        for half, name in sorted({(path.parts[1], path.stem) for path in answers})
    }
    places = [document for document, sentences in truths.items() for own in sentences for _ in own]
    words = pd.DataFrame(places, columns=["half", "document"]).join(
        _table([own for sentences in truths.values() for own in sentences])
    )
    rows = words.groupby(["half", "document"]).groups
    marked: dict[str, list[pd.Series]] = {}
    for path, sentences in answers.items():
        document = path.parts[1], path.stem
        tags = [tag for pair in zip(sentences, truths[document], strict=True) for tag in aligned(*pair)]
        marked.setdefault(path.parent.name, []).append(pd.Series(tags, rows[document]))
    return words, pd.DataFrame({worker: pd.concat(marked[worker]) for worker in sorted(marked)}, words.index)


def load_test_set(find: Callable[[str], Path] = locate) -> pd.DataFrame:
    """CoNLL's own test set, which no worker saw: `sentence`, `word` and the experts' `tag`."""
    return _table(_sentences(find("conll-mturk/data/test.bio").read_text(encoding="utf-8")))


def aligned(marked: Sentence, true: Sentence) -> list[str]:
    """A worker's tags for the true words, each of which takes the tag of its first marked character.

    The workers' tool split a word where a mark ended inside it, and left bits of markup in others.
    """
    tags, begins = [], False
    for token, tag in marked:
        begins |= tag.startswith("B-")  # A token with no characters hands its beginning on.
        for _ in token:
            tags.append(tag if tag == "O" else ("B" if begins else "I") + tag[1:])
            begins = False
    owners = [at for at, (word, _) in enumerate(true) for _ in word]
    result = ["O"] * len(true)
    texts = ("".join(word for word, _ in sentence) for sentence in (marked, true))
    for block in Indel.opcodes(*texts).as_matching_blocks():
        for tag, at in zip(tags[block.a :], owners[block.b : block.b + block.size], strict=False):
            if result[at] == "O":
                result[at] = tag
    return well_formed(result)


def _sentences(text: str) -> list[Sentence]:
    blocks = [[line.rpartition(" ") for line in block.split("\n") if line] for block in text.split("\n\n")]
    return [[(word, tag) for word, _, tag in block] for block in blocks if block]


def _table(sentences: list[Sentence]) -> pd.DataFrame:
    rows = [(number, *pair) for number, sentence in enumerate(sentences) for pair in sentence]
    return pd.DataFrame(rows, columns=["sentence", "word", "tag"])

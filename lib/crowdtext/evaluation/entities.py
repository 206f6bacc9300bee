"""Entity F1, as CoNLL's scorer counts it: an entity is right only if its type and both its edges are."""

from collections.abc import Iterable

import numpy as np
import numpy.typing as npt
import pandas as pd


def well_formed(tags: Iterable[str]) -> list[str]:
    """A sentence's IOB tags, with B for each I that goes on with no entity of its type."""
    tags = list(tags)
    return [
        "B" + tag[1:] if tag.startswith("I") and before[1:] != tag[1:] else tag
        for before, tag in zip(["O", *tags], tags, strict=False)
    ]


def entities(tags: Iterable[str]) -> set[tuple[int, int, str]]:
    """Each entity of a sentence: its first word, the word after its last, and its type."""
    found: list[tuple[int, int, str]] = []
    for at, tag in enumerate(well_formed(tags)):
        if tag != "O":
            found.append((at if tag.startswith("B") else found.pop()[0], at + 1, tag[2:]))
    return set(found)


def entity_counts(words: pd.DataFrame, tags: Iterable[str]) -> pd.DataFrame:
    """By `sentence` of `words`: the entities that are `true` by its `tag`, `found` by `tags`, and `right`."""
    true_tags, found_tags, rows = words["tag"].to_numpy(), pd.Series(list(tags), words.index).to_numpy(), {}
    for sentence, own in words.groupby("sentence").indices.items():
        true, found = entities(true_tags[own]), entities(found_tags[own])
        rows[sentence] = len(true), len(found), len(true & found)
    return pd.DataFrame(rows.values(), pd.Index(rows, name="sentence"), ["true", "found", "right"])


def entity_f1(counts: pd.DataFrame) -> float:
    """From 0 to 100, over all the rows of `entity_counts`."""
    return float(200 * counts["right"].sum() / max(counts["true"].sum() + counts["found"].sum(), 1))


def f1_contributions(counts: pd.DataFrame) -> npt.NDArray[np.float64]:
    """One value a row, whose mean is `entity_f1` and whose spread gives its error, by the delta method."""
    f1, sizes = entity_f1(counts), counts["true"] + counts["found"]
    return np.asarray(f1 + (200 * counts["right"] - f1 * sizes) / sizes.mean())

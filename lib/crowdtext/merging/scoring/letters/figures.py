"""A number, date, address, tag or emoji is one worker's, and never a splice of their letters."""

from bisect import bisect_left, bisect_right
from itertools import accumulate

import numpy as np
from rapidfuzz.distance import Levenshtein

from crowdtext.merging.deciding.hypothesis import Reading
from crowdtext.runtime.arrays import Floats, Ints, starts_of
from crowdtext.text.tokens import is_wording, keys_within, split_typed


def without_spliced_figures(reading: Reading, slot_task: Ints, sureness: Floats) -> tuple[Reading, Floats]:
    """Such a token that nobody typed gives way to the nearest answer's, which is then a guess."""
    written, sureness, sizes = reading.written.copy(), sureness.copy(), np.bincount(slot_task)
    starts, is_typed = starts_of(sizes), reading.typed == written[:, None]
    is_whole = np.logical_and.reduceat(is_typed, starts).any(1)
    for start, size in zip(starts[~is_whole].tolist(), sizes[~is_whole].tolist(), strict=True):
        own = written[start : start + size]
        for slots in _figures(own.tolist()):
            if is_typed[start : start + size][slots].all(0).any():
                continue
            rivals, text = reading.typed[start : start + size][slots].T, "".join(own[slots])
            figures = {key for key in keys_within(text).split() if not is_wording(key)}
            texts = ["".join(each) for each in rivals]
            typed = {key for each in texts for key in keys_within(each).split()}
            if not figures <= typed:
                own[slots] = rivals[np.argmin([Levenshtein.distance(text, each) for each in texts])]
                sureness[start + slots.start] *= 0.5
    return Reading(written, reading.typed), sureness


def _figures(slots: list[str]) -> list[slice]:
    """The slots of each token that is no word."""
    pieces, ends = split_typed("".join(slots)), list(accumulate(map(len, slots)))
    edges = list(accumulate(map(len, pieces)))
    return [
        slice(bisect_right(ends, start), bisect_left(ends, stop) + 1)
        for form, start, stop in zip(pieces[1::2], edges[::2], edges[1::2], strict=False)
        if not form.isalpha()
    ]

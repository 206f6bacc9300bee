"""An answer that holds its text twice or more, as a second paste leaves it, where most have it once."""

import re

import numpy as np
import pandas as pd
from rapidfuzz import fuzz

from crowdtext.merging.doubts import END, LEFT_OUT, Departure, Doubts

LEAST_CHARACTERS, OPENING = 5, 20
TIMES_LONGER, ALIKE = 1.7, 90
# A refrain may really come twice, and the others have spared themselves the second.
PASTED = 0.9


def without_repeats(answers: pd.DataFrame, doubts: Doubts) -> dict[int, str]:
    """By row, the first copy in each such answer. `answers` are keys, sorted by `task` and then by length."""
    task, lengths = answers["task"].to_numpy(), answers["text"].str.len().to_numpy()
    usual = lengths[(np.searchsorted(task, task) + np.searchsorted(task, task, "right") - 1) // 2]
    found = {}
    for row in np.flatnonzero((usual >= LEAST_CHARACTERS) & (lengths > TIMES_LONGER * usual)).tolist():
        typed = answers["typed"].iloc[row].strip()
        size = len(typed) // round(lengths[row] / usual[row])
        opening = re.compile(re.escape(typed[: min(OPENING, size // 2)]), re.IGNORECASE)
        second = again.start() if (again := opening.search(typed, size * 3 // 4)) else 0
        copies = typed[:second].lower().strip(), typed[second:][:second].lower().strip()
        if 0 < second < 1.25 * size and fuzz.ratio(*copies, score_cutoff=ALIKE):
            found[row] = typed[:second].rstrip()
            doubts.add(task[row], PASTED, len(found[row].split()))
            doubts.departures.append(Departure(task[row], END, END, typed[second:], LEFT_OUT))
    return found

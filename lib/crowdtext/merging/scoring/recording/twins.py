"""Which systems are the listening Whisper itself, perhaps run by another program."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from crowdtext.merging.scoring.recording.edits import Hearing, spoken_words, words_of
from crowdtext.merging.workers.systems import PRIOR_DISTANCE, PRIOR_WORDS

# A twin's share of words that differ from the listener's is at most this, and this much of the next system's.
MOST_DISTANCE, MUCH_NEARER = 0.05, 0.4
# Where no system is farther: two good recognisers differ about this much on clear speech.
LEAST_APART = 0.02


def find_twins(answers: pd.DataFrame, hearings: Mapping[Any, Hearing]) -> list[Any]:
    """`answers` has `task`, `worker` and `typed`."""
    heard = {task: spoken_words(each.words.keys) for task, each in hearings.items()}
    own = answers[answers["task"].isin(list(heard))]
    errors = [
        Levenshtein.distance(heard[task], spoken_words(words_of(typed).keys), score_hint=64)
        for task, typed in zip(own["task"], own["typed"], strict=True)
    ]
    counts = pd.DataFrame({"errors": errors, "words": [len(heard[task]) for task in own["task"]]})
    sums = counts.groupby(own["worker"].to_numpy()).sum()
    distance = ((sums["errors"] + PRIOR_WORDS * PRIOR_DISTANCE) / (sums["words"] + PRIOR_WORDS)).sort_values()
    following = np.append(distance.to_numpy()[1:], LEAST_APART)
    is_apart = (distance < MOST_DISTANCE) & (distance < MUCH_NEARER * following)
    return list(distance.index[distance <= distance[is_apart].max()])

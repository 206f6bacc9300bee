"""The file's own language: a model of each letter after the few before it, with Witten-Bell smoothing."""

import numpy as np
import pandas as pd

from crowdtext.runtime.arrays import Floats, Ints

CONTEXT = 3  # Longer ones repeat the errors of other tasks.
# A block is judged by those of the other folds alone, or it would confirm its own mistakes.
FOLDS = 16
SMOOTHING = 2.4


def log_probabilities(text: Ints, text_block: Ints, asked: Ints, asked_block: Ints, alone: Floats) -> Floats:
    """Of each letter that is `asked`, after those before it, as the `text` has them in other blocks.

    `alone` is each letter's probability where the text says nothing.
    """
    both, fold = np.concatenate([text, asked]), np.concatenate([text_block, asked_block]) % FOLDS
    known, letters, probability = len(text), len(alone), alone[asked]

    def elsewhere(group: Ints, weights: Floats | None = None) -> Floats:
        cell = group * FOLDS + fold
        counts = np.bincount(cell[:known], weights, (group.max() + 1) * FOLDS).reshape(-1, FOLDS)
        return np.asarray(counts.sum(1)[group[known:]] - counts.ravel()[cell[known:]])

    context = np.zeros(len(both), dtype=np.int64)
    for _ in range(CONTEXT + 1):
        gram = pd.factorize(context * letters + both)[0]
        seen = gram[:known]
        unseen = SMOOTHING * elsewhere(context, 1 / np.bincount(seen)[seen]).clip(min=0) + 1e-9
        probability = (elsewhere(gram) + unseen * probability) / (elsewhere(context) + unseen)
        context = np.roll(gram, 1)
    return np.log(probability)

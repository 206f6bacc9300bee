"""Errors that no vote can see. Machines fail on the same hard places, where often none of them is right."""

from dataclasses import replace

import numpy as np

from crowdtext.merging.deciding.hypothesis import Hypothesis
from crowdtext.text.spoken import FILLER

# For a word: by the square of the share of the vote against it, and by the mean of that share over all words.
WHERE_THEY_DIFFER, ANYWHERE = 0.8, 0.1
# In spontaneous speech, known by its fillers, all recognisers smooth over the same false starts.
IN_CONVERSATION, FILLER_SHARE, LEAST_FILLERS = 0.06, 0.005, 10


def is_conversation(fillers: int, words: int) -> bool:
    return fillers >= max(LEAST_FILLERS, FILLER_SHARE * words)


def with_unseen_errors(hypothesis: Hypothesis) -> Hypothesis:
    """Less sure, if the workers misread or are a panel. The constants are from real systems."""
    net, is_word = hypothesis.confusion_net, hypothesis.words != ""
    if not ((net.crowd.answers["panel"].iloc[0] or hypothesis.reading) and is_word.any()):
        return hypothesis
    typed = net.words[net.grid]
    is_filler = (net.words == FILLER)[net.grid].any(1)
    dissent = ((typed != hypothesis.words[:, None]) * net.weights[net.slot_task]).sum(1) * ~is_filler
    is_talk = is_conversation(int(is_filler.sum()), int(is_word.sum()))
    anywhere = IN_CONVERSATION if is_talk else ANYWHERE * dissent[is_word].mean()
    unseen = (WHERE_THEY_DIFFER * dissent**2 + anywhere) * is_word
    return replace(hypothesis, sureness=hypothesis.sureness * np.maximum(1 - unseen, 0.1))

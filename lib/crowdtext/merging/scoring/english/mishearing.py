"""Whether a file's workers err as the learned model expects, by what their rival words are like."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.alignment.progressive import GAP
from crowdtext.text.english import UNKNOWN, comparable

# In percent, for two words, and as a share of the rivals. On the real crowds that share is 0.6 to 0.7.
ALIKE, LEAST_ALIKE = 50, 0.4
# Of the rivals of a majority's word. On the real crowds over 80% are other words, and 1% mend its spelling.
LEAST_MISHEARD, MISHEARD_SHARE, MOST_MENDED = 20, 0.5, 0.06


def are_misheard(confusion_nets: Sequence[ConfusionNetwork]) -> bool:
    """Whether rival words tend to look or sound alike, as those on which the model was trained do."""
    alike: list[bool] = []
    for confusion_net in confusion_nets:
        slot, answer = confusion_net.candidates
        word, leader = confusion_net.grid[slot, answer], confusion_net.leaders[slot]
        is_rival = (word != leader) & (word != GAP) & (leader != GAP)
        pairs = (
            list(map(comparable, confusion_net.words[each[is_rival]].tolist())) for each in (word, leader)
        )
        alike += (cpdist(*pairs, scorer=fuzz.ratio) >= ALIKE).tolist() if is_rival.any() else []
    # A few rivals say little, and so do those of a crowd that mostly drops or adds words.
    if 5 * len(alike) <= sum(np.count_nonzero(each.firsts.any(1)) for each in confusion_nets):
        return True
    return bool(np.mean(alike) + 0.75 / np.sqrt(len(alike)) >= LEAST_ALIKE)


def are_by_ear(confusion_nets: Sequence[ConfusionNetwork]) -> bool:
    """Whether the workers write what they hear, so that a majority may share a mishearing.

    Such workers depart from a majority's word for another real word. Those who copy a page make typing slips,
    or mend a spelling that the majority kept. A small file shows neither.
    """
    known = []
    for confusion_net in confusion_nets:
        slot, answer = confusion_net.candidates
        word, leader = confusion_net.grid[slot, answer], confusion_net.leaders[slot]
        is_led = (
            2 * (confusion_net.grid == confusion_net.leaders[:, None]).sum(1)[slot] > confusion_net.voters
        )
        is_plain = confusion_net.is_wording & (np.arange(len(confusion_net.words)) != GAP)
        is_rival = is_led & (word != leader) & is_plain[word] & is_plain[leader]
        known.append(confusion_net.ranks[np.stack([leader[is_rival], word[is_rival]])] != UNKNOWN)
    of_majority, of_rival = np.hstack(known)
    misheard, mended = (int((of_rival & each).sum()) for each in (of_majority, ~of_majority))
    rivals = len(of_rival)
    return misheard >= max(LEAST_MISHEARD, MISHEARD_SHARE * rivals) and mended <= MOST_MENDED * rivals

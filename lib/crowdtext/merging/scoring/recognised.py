"""Choosing among speech recognisers' words. A filler says, as a gap does, that no word was spoken."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.alignment.progressive import GAP
from crowdtext.merging.deciding.hypothesis import Hypothesis, likeliest_hypothesis
from crowdtext.merging.deciding.safeguards import Majorities, Overruling, in_the_workers_style
from crowdtext.runtime.arrays import Floats
from crowdtext.text.spoken import FILLER


def without_fillers(net: ConfusionNetwork) -> ConfusionNetwork:
    return replace(net, grid=np.where((net.words == FILLER)[net.grid], GAP, net.grid))


def recognised_hypothesis(
    net: ConfusionNetwork, probability: Floats, choose: Callable[[ConfusionNetwork, Floats], Hypothesis]
) -> Hypothesis:
    """`probability` is the vote's, `without_fillers`. A filler that most systems have stays.

    Where a language model may not overrule a majority, the vote's word stands.
    """
    plain = without_fillers(net)
    voted = likeliest_hypothesis(plain, probability)
    words, sureness = voted.words, voted.sureness
    if choose is not likeliest_hypothesis:
        chosen = in_the_workers_style(choose(plain, probability))
        is_allowed = Majorities(plain, Overruling.MISHEARINGS).upheld(chosen).words == chosen.words
        words = np.where(is_allowed, chosen.words, words)
        sureness = np.where(is_allowed, chosen.sureness, sureness)
    is_filler = 2 * (net.grid != plain.grid).sum(1) > net.voters
    return Hypothesis(net, np.where(is_filler, FILLER, words), sureness)

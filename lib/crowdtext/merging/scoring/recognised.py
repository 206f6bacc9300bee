"""Choosing among speech recognisers' words. A filler says, as a gap does, that no word was spoken."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.alignment.progressive import GAP
from crowdtext.merging.deciding.hypothesis import Hypothesis, likeliest_hypothesis
from crowdtext.merging.deciding.safeguards import Majorities, Overruling, in_the_workers_style
from crowdtext.runtime.arrays import Floats, spread
from crowdtext.text.normalising import lower
from crowdtext.text.spoken import FILLER
from crowdtext.text.tokens import to_keys


def without_capitals(answers: pd.DataFrame) -> pd.DataFrame:
    """A system that writes only capitals, beside one that doesn't, gets small letters."""
    typed = answers["typed"]
    is_loud = (typed == typed.str.upper()).groupby(answers["worker"], observed=True).transform("all")
    if is_loud.all() or not is_loud.any():
        return answers
    typed = typed.mask(is_loud, typed.map(lower))
    return answers.assign(typed=typed, text=typed.map(to_keys))


def without_fillers(net: ConfusionNetwork) -> ConfusionNetwork:
    return replace(net, grid=np.where((net.words == FILLER)[net.grid], GAP, net.grid))


def recognised_hypothesis(
    net: ConfusionNetwork, probability: Floats, swap: Callable[[ConfusionNetwork, Floats], Hypothesis]
) -> Hypothesis:
    """`probability` is the vote's, `without_fillers`. A filler that most systems have stays.

    Where a language model may not overrule a majority, the vote's whole phrase stands. Its sureness counts
    only where it changes a word, since it learnt that from people's errors.
    """
    plain = without_fillers(net)
    voted = likeliest_hypothesis(plain, probability)
    words, sureness = voted.words, voted.sureness
    is_filler = 2 * (net.grid != plain.grid).sum(1) > net.voters
    if swap is not likeliest_hypothesis:
        chosen = in_the_workers_style(swap(plain, probability))
        is_changed = chosen.words != words
        is_barred = is_filler | (
            Majorities(plain, Overruling.MISHEARINGS).upheld(chosen).words != chosen.words
        )
        phrase = np.cumsum(~is_changed & (words != "")) + net.slot_task
        is_changed &= spread(phrase, is_changed & is_barred) == 0
        words = np.where(is_changed, chosen.words, words)
        sureness = np.where(is_changed, chosen.sureness, sureness)
    return Hypothesis(net, np.where(is_filler, FILLER, words), sureness)

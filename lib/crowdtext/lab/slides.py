"""The presentation slides of CAD21: a second crowd, and text unlike the quotes and posters of SemEval."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from scipy import optimize, special

from crowdtext.emphasis import read_semeval
from crowdtext.evaluation.held_out import hash_order
from crowdtext.lab.datasets import locate

FILES = ("cad21/train-p1.txt", "cad21/train-p2.txt")
LEAST_WORDS, LEAST_VOTES = 5, 0.25


def load_slides(find: Callable[[str], Path] = locate) -> dict[str, pd.DataFrame]:
    """The words of the `report`, `select` and `train` slides: a tenth, a tenth and the rest."""
    parts = []
    for name in FILES:
        words = read_semeval(find(name))
        # An id is S-<slide>-<sentence>-<word>, and each file counts its slides from 0.
        places = words["id"].str.split("-", expand=True)
        parts.append(words.assign(subset="Slides", slide=f"{name}-" + places[1], sentence=places[2]))
    words = pd.concat(parts, ignore_index=True)
    # By change, not by value, since two slides of the second file share a number.
    place = words["slide"] + "-" + words["sentence"]
    words["sentence"] = (place != place.shift()).cumsum() - 1
    order = hash_order(words["slide"])
    tenth = len(order) // 10
    slides = {"report": order[:tenth], "select": order[tenth : 2 * tenth], "train": order[2 * tenth :]}
    return {part: words[words["slide"].isin(own)].reset_index(drop=True) for part, own in slides.items()}


def worth_ranking(words: pd.DataFrame) -> pd.DataFrame:
    """The sentences that Match can tell models apart on: not too short, and with a word that stood out.

    Annotators marked a whole slide, so they passed over many of its sentences.
    """
    votes = words.groupby("sentence")["emphasis"]
    return words[(votes.transform("size") >= LEAST_WORDS) & (votes.transform("max") >= LEAST_VOTES)]


def with_mean_emphasis(words: pd.DataFrame, mean: float) -> pd.DataFrame:
    """Every word's odds of emphasis are multiplied by one factor, which keeps their order."""
    odds = special.logit(words["emphasis"])
    shift = optimize.brentq(lambda shift: special.expit(odds + shift).mean() - mean, -10, 10)
    return words.assign(emphasis=special.expit(odds + shift))

"""The coefficients with which `Recognisers` corrects its vote, by maximum likelihood."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from crowdtext.aggregation.recognisers.alignment import aligned
from crowdtext.aggregation.recognisers.choice import terms
from crowdtext.aggregation.recognisers.features import candidates
from crowdtext.aggregation.recognisers.reliability import distances, weights_from
from crowdtext.aggregation.voting.arrays import Floats

# How many systems each recording is merged from, drawn at random, so that the model suits any number.
PANEL_SIZES = (2, 2, 3, 3, 4, 5, 5, 5, 7)
DECAY = 1e-4

Example = tuple[list[str], str]


def panels(texts: pd.DataFrame, truths: "pd.Series[str]", seed: int = 0) -> Iterator[Example]:
    """Some systems' texts of a recording, longest first, and the true one. `texts` has a column a system."""
    rng = np.random.default_rng(seed)
    for own, truth in zip(texts.to_numpy(), truths[texts.index], strict=True):
        for size in PANEL_SIZES:
            yield sorted(rng.permutation(own)[:size].tolist(), key=len, reverse=True), truth


def _labelled(texts: list[str], truth: str) -> pd.DataFrame:
    both = aligned([*texts, truth], last_is_truth=True)
    is_heard = both.grid[:, :-1].any(1)
    slots = both._replace(grid=both.grid[is_heard, :-1])
    found = candidates(slots, weights_from(distances([(np.arange(len(texts)), slots.votes)], len(texts))))
    return pd.DataFrame(terms(found)).assign(
        slot=found.slot, right=found.word == both.votes[is_heard, -1][found.slot]
    )


def fit_coefficients(examples: Iterable[Example]) -> dict[str, float]:
    """A softmax over each slot's candidates and one more choice, that none of them is right."""
    table = pd.concat([_labelled(*each) for each in examples], ignore_index=True)
    slot, is_right = (table.pop("slot").diff() != 0).cumsum().to_numpy() - 1, table.pop("right").to_numpy()
    table = table.loc[:, table.any()]
    scale = np.sqrt((table**2).mean()).to_numpy()
    inputs, count = table.to_numpy() / scale, slot[-1] + 1

    def loss(values: Floats) -> tuple[float, Floats]:
        logits = inputs @ values
        odds = np.exp(logits.clip(-40, 40))
        totals = 1 + np.bincount(slot, odds)
        mean = (np.log(totals).sum() - logits[is_right].sum()) / count
        return mean + DECAY * values @ values / 2, (
            odds / totals[slot] - is_right
        ) @ inputs / count + DECAY * values

    fitted = minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B").x / scale
    return dict(zip(table.columns, fitted.round(3).tolist(), strict=True))

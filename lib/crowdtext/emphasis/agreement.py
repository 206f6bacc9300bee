"""Agreement between annotators, on a (words, annotators) matrix of tags in which `MISSING` may occur."""

import numpy as np
import numpy.typing as npt

from crowdtext.emphasis.semeval import MISSING
from crowdtext.errors import InputError

Tags = npt.NDArray[np.int64]
UNDEFINED = (
    "Kappa is undefined: it needs two annotators who tagged the same words, and more than one tag in use. "
    "Set sigma yourself."
)


def pairwise_kappa(tags: Tags) -> npt.NDArray[np.float64]:
    """Cohen's kappa for each pair, over the words that both tagged. NaN on the diagonal, and if undefined."""
    seen = (tags != MISSING).astype(float)
    chose = [(tags == tag).astype(float) for tag in range(tags.max() + 1)]
    shared = seen.T @ seen
    with np.errstate(divide="ignore", invalid="ignore"):
        observed = sum(choice.T @ choice for choice in chose) / shared
        by_chance = sum((choice.T @ seen) * (seen.T @ choice) for choice in chose) / shared**2
        kappa = np.asarray((observed - by_chance) / (1 - by_chance))
    np.fill_diagonal(kappa, np.nan)
    return kappa


def lights_kappa(tags: Tags) -> float:
    """The mean of Cohen's kappa over the pairs of annotators for which it is defined."""
    kappa = pairwise_kappa(tags)
    if np.isnan(kappa).all():
        raise InputError(UNDEFINED)
    return float(np.nanmean(kappa))

"""Holding out part of the data, and comparing a user's model with the shipped one there."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt


def hash_order(ids: Iterable[str]) -> list[str]:
    """The distinct ids, sorted by the SHA-256 of `held-<id>`: a shuffle that anyone can repeat."""
    return sorted(set(ids), key=lambda task: hashlib.sha256(f"held-{task}".encode()).hexdigest())


@dataclass(frozen=True)
class Comparison:
    """Two models' scores on each held-out item."""

    metric: str
    items: str
    decimals: int
    shipped: npt.NDArray[np.float64]
    trained: npt.NDArray[np.float64]

    def __str__(self) -> str:
        from crowdtext.evaluation.intervals import mean_interval

        gain, low, high = (
            f"{each:+.{self.decimals}f}" for each in mean_interval(self.trained - self.shipped)
        )
        return (
            f"{self.metric} on {len(self.shipped)} held-out {self.items}\n"
            f"shipped {self.shipped.mean():.{self.decimals}f}\n"
            f"trained {self.trained.mean():.{self.decimals}f}\n"
            f"difference {gain}, with a 95% interval of {low} to {high}\n"
        )

"""Batches of similar length, which waste little work on padding."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np


def sorted_batches(lengths: Sequence[int], size: int) -> list[list[int]]:
    """Indices into `lengths`, shortest first."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    return [order[start : start + size] for start in range(0, len(order), size)]


def batches_within(sizes: Sequence[int], budget: int) -> list[list[int]]:
    """Indices into `sizes`, smallest first. Padded to its largest, a batch of two or more fits `budget`."""
    batches: list[list[int]] = []
    for index in sorted(range(len(sizes)), key=sizes.__getitem__):
        if not batches or (len(batches[-1]) + 1) * sizes[index] > budget:
            batches.append([])
        batches[-1].append(index)
    return batches


def equal_batches(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Indices into `lengths`, in batches that need no padding. One of two or more fits `budget`."""
    batches = []
    for length, members in groupby(sorted(range(len(lengths)), key=lengths.__getitem__), lengths.__getitem__):
        own, size = list(members), max(budget // length, 1)
        batches += [own[start : start + size] for start in range(0, len(own), size)]
    return batches


def shuffled_batches(
    lengths: Sequence[int], size: int, pool: int, rng: np.random.Generator
) -> list[list[int]]:
    """Every index once, in random batches that are sorted by length within pools of `pool` batches."""
    order = rng.permutation(len(lengths)).tolist()
    batches: list[list[int]] = []
    for start in range(0, len(order), size * pool):
        members = order[start : start + size * pool]
        for batch in sorted_batches([lengths[index] for index in members], size):
            batches.append([members[position] for position in batch])
    return [batches[position] for position in rng.permutation(len(batches))]

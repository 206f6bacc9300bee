"""A system whose clock is off is moved to that of the others."""

import logging

import numpy as np
import pandas as pd

from crowdtext.formats.transcripts.timeline.systems import GUESSED, System
from crowdtext.runtime.arrays import Bools, Floats

APART_SECONDS = 0.3  # Two systems disagree on a word if their cues for it lie further apart.
OFF_SECONDS = 0.6
WINDOW = 15  # In cues. An offset may drift, or jump where one recording was cut.
FEWEST_WORDS = 3

logger = logging.getLogger(__name__)


def on_one_clock(systems: list[System], recording: str) -> list[System]:
    """Of clocks that equally many systems share, the earliest is kept."""
    timed = [each for each in systems if not np.isnan(each.times).all()]
    if len(timed) < 2:
        return systems

    def support(system: System) -> tuple[float, ...]:
        leads = [own for other in timed if len(own := _leads(system, other))]
        agreed = sum(float((own.abs() < OFF_SECONDS).mean()) for own in leads)
        return round(agreed, 1), -round(sum(own.median() for own in leads)), system.opens.sum()

    kept = max(timed, key=support)
    return [each if each is kept else _moved_to(kept, each, recording) for each in systems]


def _shared(system: System, other: System) -> Bools:
    return (system.doubt < GUESSED) & (other.doubt < GUESSED)


def _leads(system: System, other: System) -> "pd.Series[float]":
    """By a word's place, how much later the `system` starts it. Starts that both files give are the best."""
    is_shared = _shared(system, other)
    is_exact = is_shared & system.opens & other.opens
    leads = pd.Series(system.times[:, 0] - other.times[:, 0])
    return leads[is_exact if is_exact.sum() >= FEWEST_WORDS else is_shared]


def _apart(system: System, other: System) -> Floats:
    """For each word that both have, the time between their cues."""
    gaps = np.maximum(system.cues[:, 0] - other.cues[:, 1], other.cues[:, 0] - system.cues[:, 1])
    return np.asarray(gaps[_shared(system, other)])


def _moved_to(kept: System, system: System, recording: str) -> System:
    if (disputed := (_apart(system, kept) > APART_SECONDS).sum()) < FEWEST_WORDS:
        return system
    leads = _leads(system, kept)
    local = leads.rolling(WINDOW, center=True, min_periods=1).median()
    if (local.abs() < OFF_SECONDS).all():
        return system
    if is_steady := (local - leads.median()).abs().max() < OFF_SECONDS:
        local[:] = leads.median()
    offsets = local.reindex(range(len(system.times)), method="nearest").to_numpy()
    moved = system.moved(-offsets)
    # Cues that only come early or stay late hold their words all the same, and moving them would not help.
    if (
        2 * (_apart(moved, kept) > APART_SECONDS).sum() > disputed
        or disputed < len(_apart(system, kept)) / 20
    ):
        return system
    most = offsets[np.abs(offsets).argmax()]
    logger.warning(
        f"{system.name}: its times for {recording!r} are {'' if is_steady else 'up to '}{abs(most):,.1f} s "
        f"{'later' if most > 0 else 'earlier'} than those of {kept.name}. Moved them to that clock."
    )
    return moved

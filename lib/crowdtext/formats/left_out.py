"""Telling the user what a reader left out."""

import logging
from collections import Counter
from collections.abc import Iterable

logger = logging.getLogger(__name__)


def report_left_out(source: object, reasons: Iterable[str]) -> None:
    """`reasons` has one entry, such as "rejected", for each answer that was left out."""
    if counts := Counter(reasons):
        parts = ", ".join(f"{count} {reason}" for reason, count in sorted(counts.items()))
        logger.warning(f"{source}: left out {counts.total()} answer(s): {parts}.")

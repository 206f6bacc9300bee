"""Keeping the warnings about a file, so that its report can repeat them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from sys import maxsize


@contextmanager
def noted() -> Iterator[list[str]]:
    """The list is filled when the block ends."""
    notes: list[str] = []
    logger, handler = logging.getLogger("crowdtext"), BufferingHandler(maxsize)
    logger.addHandler(handler)
    try:
        yield notes
    finally:
        logger.removeHandler(handler)
    notes += [record.getMessage() for record in handler.buffer]

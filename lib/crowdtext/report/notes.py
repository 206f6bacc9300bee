"""Keeping the warnings about a file, so that its report can repeat them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path
from sys import maxsize


@contextmanager
def noted(*files: Path | None) -> Iterator[list[str]]:
    """The list is filled when the block ends. A page may be passed on, so the `files` lose their folders."""
    notes: list[str] = []
    logger, handler = logging.getLogger("crowdtext"), BufferingHandler(maxsize)
    logger.addHandler(handler)
    try:
        yield notes
    finally:
        logger.removeHandler(handler)
    for record in handler.buffer:
        note = record.getMessage()
        for file in filter(None, files):
            note = note.replace(str(file), file.name)
        notes.append(note)

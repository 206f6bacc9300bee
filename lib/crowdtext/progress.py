"""Progress bars on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar, cast

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], label: str, total: int | None = None, done: int = 0) -> Iterable[Item]:
    """Show a bar once the work has lasted a moment. A log gets few updates, so that it stays readable."""
    interval = 0.2 if sys.stderr.isatty() else 15
    bar = tqdm(items, label, total, initial=done, delay=2, mininterval=interval, maxinterval=60)
    return cast(Iterable[Item], bar)

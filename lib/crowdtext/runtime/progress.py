"""Progress bars on standard error."""

import sys
from collections.abc import Iterable
from typing import Any, TypeVar, cast

from tqdm import tqdm

Item = TypeVar("Item")


def progress_bar(label: str, total: int | None, **options: Any) -> Any:
    """It shows once the work has lasted a moment. A log gets few updates, so that it stays readable."""
    interval = 0.2 if sys.stderr and sys.stderr.isatty() else 15
    if sys.stderr is None:
        options["disable"] = True
    return tqdm(desc=label, total=total, delay=2, mininterval=interval, maxinterval=60, **options)


def progress(items: Iterable[Item], label: str, total: int | None = None, done: int = 0) -> Iterable[Item]:
    return cast(Iterable[Item], progress_bar(label, total, iterable=items, initial=done))

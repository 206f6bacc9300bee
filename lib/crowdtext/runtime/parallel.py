"""Using this machine's cores. Each function maps lazily, and keeps the order."""

import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import islice
from typing import Any, TypeVar, cast

from threadpoolctl import threadpool_limits
from tqdm import TMonitor

Item = TypeVar("Item")
Result = TypeVar("Result")
THREADS = 2
MOST_PROCESSES = 4  # Each holds its own tables of English.

_inherited: Any = None


def in_threads(function: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
    # NumPy and rapidfuzz release the GIL. BLAS's own threads would only compete with these.
    with ThreadPoolExecutor(THREADS) as pool:
        while some := list(islice(items, 8 * THREADS)):
            with threadpool_limits(1, user_api="blas"):
                done = list(pool.map(function, some))
            yield from done


def in_processes(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """New processes take seconds to start, but hold none of this one's memory."""
    from joblib import Parallel, cpu_count, delayed

    processes = Parallel(min(cpu_count(), MOST_PROCESSES), return_as="generator", max_nbytes=None)
    return cast(Iterator[Result], processes(map(delayed(function), items)))


def can_fork() -> bool:
    """A fork is safe only on Linux, and where no other thread may hold a lock that it will need."""
    threads = [each for each in threading.enumerate() if not isinstance(each, TMonitor)]
    is_alone = len(threads) == 1 and "torch" not in sys.modules and not multiprocessing.parent_process()
    return sys.platform == "linux" and is_alone


def in_forks(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Forks start at once, and inherit the function, the items and whatever is already loaded."""
    count, context = min(multiprocessing.cpu_count(), MOST_PROCESSES), multiprocessing.get_context("fork")
    with ProcessPoolExecutor(count, context, _inherit, (function, items)) as pool:
        yield from pool.map(_run_inherited, range(len(items)))


def _inherit(function: Callable[[Item], Result], items: Sequence[Item]) -> None:
    global _inherited
    _inherited = function, items


def _run_inherited(index: int) -> Any:
    function, items = _inherited
    return function(items[index])

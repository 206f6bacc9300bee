"""Using this machine's cores. Each function maps lazily, and keeps the order."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import islice
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits
from tqdm import TMonitor

from crowdtext.runtime.process import tidying_up
from crowdtext.runtime.scratch import is_running

Item = TypeVar("Item")
Result = TypeVar("Result")
THREADS = 2
MOST_PROCESSES = 4  # Each holds its own tables of English.
SECONDS_BETWEEN_LOOKS = 0.2

_inherited: Any = None


def in_threads(function: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
    # NumPy and rapidfuzz release the GIL. BLAS's own threads would only compete with these.
    with ThreadPoolExecutor(THREADS) as pool:
        while some := list(islice(items, 8 * THREADS)):
            with threadpool_limits(1, user_api="blas"):
                done = list(pool.map(function, some))
            yield from done


def process_pool(count: int, **options: Any) -> Any:
    """joblib's `Parallel`, with processes that end when this one does."""
    from joblib import Parallel

    return Parallel(count, initializer=_end_with, initargs=(os.getpid(),), **options)


def _end_with(parent: int) -> None:
    """A parent that is killed can't tell its workers, and they would wait for jobs for ever."""

    def watch() -> None:
        while is_running(parent):
            time.sleep(SECONDS_BETWEEN_LOOKS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the parent answers it.


def in_processes(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """New processes take seconds to start, but hold none of this one's memory."""
    from joblib import cpu_count, delayed

    processes = process_pool(min(cpu_count(), MOST_PROCESSES), return_as="generator", max_nbytes=None)
    with tidying_up():  # Else joblib's helper would complain of all that it had to remove.
        yield from processes(map(delayed(function), items))


def can_fork() -> bool:
    """A fork is safe only on Linux, and where no other thread may hold a lock that it will need."""
    threads = [each for each in threading.enumerate() if not isinstance(each, TMonitor)]
    is_alone = len(threads) == 1 and "torch" not in sys.modules and not multiprocessing.parent_process()
    return sys.platform == "linux" and is_alone


def in_forks(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Forks start at once, and inherit the function, the items and whatever is already loaded."""
    count, context = min(multiprocessing.cpu_count(), MOST_PROCESSES), multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(count, context, _inherit, (os.getpid(), function, items))
    try:
        # `pool.map` would cancel jobs while the pool marks them as failed, which prints a traceback.
        jobs = deque(pool.submit(_run_inherited, index) for index in range(len(items)))
        while jobs:
            yield jobs.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _inherit(parent: int, function: Callable[[Item], Result], items: Sequence[Item]) -> None:
    global _inherited
    _inherited = function, items
    _end_with(parent)


def _run_inherited(index: int) -> Any:
    function, items = _inherited
    return function(items[index])

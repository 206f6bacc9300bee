"""How `map_jobs` uses this machine's cores. Each function maps lazily, and keeps the order."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from itertools import islice
from multiprocessing.connection import wait
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits
from tqdm import TMonitor

from crowdtext.runtime.code_key import files_hash
from crowdtext.runtime.process import tidying_up, tune_memory
from crowdtext.runtime.scratch import is_running

Item = TypeVar("Item")
Result = TypeVar("Result")
THREADS = 2
MOST_PROCESSES = 4  # Each holds its own tables of English.
SECONDS_BETWEEN_LOOKS = 0.2


def on_one_core(function: Callable[[Item], Result], item: Item) -> Result:
    with threadpool_limits(1, user_api="blas"):  # As in `in_threads`, so that sums round alike.
        return function(item)


def in_threads(function: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
    # NumPy and rapidfuzz release the GIL. BLAS's own threads would only compete with these.
    with ThreadPoolExecutor(THREADS) as pool:
        while some := list(islice(items, 8 * THREADS)):
            with threadpool_limits(1, user_api="blas"):
                done = list(pool.map(function, some))
            yield from done


def in_processes(
    function: Callable[[Item], Result], items: Iterable[Item], count: int = 0
) -> Iterator[Result]:
    """New processes take seconds to start, but hold none of this one's memory."""
    from joblib import Parallel, cpu_count, delayed

    processes = Parallel(
        count or min(cpu_count(), MOST_PROCESSES),
        return_as="generator",
        batch_size=1,
        max_nbytes=None,
        initializer=_set_up_worker,
        initargs=(os.getpid(), files_hash()),  # joblib keeps its workers until these change.
    )
    with tidying_up():  # Else joblib's helper would complain of all that it had to remove.
        yield from processes(map(delayed(function), items))


def can_fork() -> bool:
    """A fork is safe only on Linux, and where no other thread may hold a lock that it will need."""
    threads = [each for each in threading.enumerate() if not isinstance(each, TMonitor)]
    is_alone = len(threads) == 1 and "torch" not in sys.modules and not multiprocessing.parent_process()
    return sys.platform == "linux" and is_alone


def in_forks(function: Callable[[Item], Result], items: list[Item]) -> Iterator[Result]:
    """Forks start at once, and inherit the function, the items and whatever is already loaded.

    This process takes its share of the jobs, which saves the memory of one fork. Each fork has its own pipe,
    which closes if it dies. `ProcessPoolExecutor` may hang or print a traceback then.
    """
    context, parent = multiprocessing.get_context("fork"), os.getpid()
    taken = context.Value("i", 0)

    def take() -> int:
        with taken.get_lock():
            taken.value += 1
            return int(taken.value - 1)

    def work(pipe: Any) -> None:
        _set_up_worker(parent)
        sender = ThreadPoolExecutor(1)  # The pipe is read only between the parent's own jobs.
        while (index := take()) < len(items):
            try:
                message = pickle.dumps((index, function(items[index]), None))
            except Exception as error:
                error.add_note(traceback.format_exc())
                message = pickle.dumps((index, None, error))
            sender.submit(pipe.send_bytes, message)
        threading.Event().wait()  # To end now would look like a death.

    forks: dict[Any, Any] = {}
    done: dict[int, Result] = {}

    def receive(pipe: Any) -> None:
        try:
            index, result, error = pipe.recv()
        except (EOFError, OSError) as closed:
            raise BrokenExecutor("A worker process was killed.") from closed
        if error:
            raise error
        done[index] = result

    with threadpool_limits(1, user_api="blas"):
        try:
            for _ in range(min(len(os.sched_getaffinity(0)), MOST_PROCESSES) - 1):
                ours, theirs = context.Pipe(duplex=False)
                with theirs:
                    fork = context.Process(target=work, args=(theirs,), daemon=True)
                    fork.start()
                    forks[ours] = fork
            for wanted in range(len(items)):
                while wanted not in done:
                    if ready := wait(list(forks), timeout=0):
                        receive(ready[0])
                    elif (index := take()) < len(items):
                        done[index] = function(items[index])
                    else:
                        wait(list(forks))
                yield done.pop(wanted)
        finally:
            for pipe, fork in forks.items():
                fork.kill()
                fork.join()
                pipe.close()


def _set_up_worker(parent: int, _files: str = "") -> None:
    """A parent that is killed can't tell its workers, and they would wait for jobs for ever."""

    def watch() -> None:
        while is_running(parent):
            time.sleep(SECONDS_BETWEEN_LOOKS)
        os._exit(1)

    tune_memory()
    threading.Thread(target=watch, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the parent answers it.

"""How `map_jobs` uses a Dask cluster, given its scheduler's address."""

import logging
import operator
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from crowdtext import __version__
from crowdtext.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
RELEASE = __version__
CONNECT_SECONDS = 10
SECONDS_BETWEEN_LOOKS = 0.1
JOBS_AHEAD_FOR_A_WORKER = 3

logger = logging.getLogger(__name__)
_one_at_a_time = threading.Lock()


def _run_alone(function: Callable[[Item], Result], item: Item) -> Result:
    # A worker's threads would share torch's random numbers and the tokenizers.
    with _one_at_a_time:
        return function(item)


def _await_workers(client: Any, address: str) -> int:
    """Their number, once there is one."""
    if not (workers := len(client.nthreads())):
        logger.warning(
            f"{address} has no workers. Waiting for `dask worker {address} --host 127.0.0.1 "
            "--dashboard-address 127.0.0.1:0`. On a cluster, --host is the worker's own private address."
        )
        client.wait_for_workers(1)
    return workers or 1


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A Dask client, once the cluster has a worker that can run this release's jobs."""
    from importlib.metadata import PackageNotFoundError, version

    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Give the address that the scheduler "
            "printed, such as tcp://127.0.0.1:8786."
        ) from error
    with client:
        _await_workers(client, address)
        for worker, found in client.run(version, "crowdtext", on_error="return").items():
            if isinstance(found, str | PackageNotFoundError) and found != RELEASE:
                raise InputError(f"The Dask worker {worker} lacks crowdtext {RELEASE}. Install it there.")
        yield client


def on_cluster(address: str, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`function` of each item, as they finish. Dask repeats the jobs of a worker that dies.

    `function` travels to each worker once, so it may hold a model or a corpus. Items are made only a few
    jobs ahead, which bounds the scheduler's memory.
    """
    import dask
    from distributed import KilledWorker, as_completed
    from distributed.client import ClosedClientError

    with connected(address) as client:
        # As a job's result, because Dask can't remake scattered data once its holders are gone.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "100 GB"}):
            run = client.submit(partial, _run_alone, function, pure=False)
        waiting, running = iter(items), as_completed(loop=client.loop, with_results=True)
        try:
            while True:
                room = JOBS_AHEAD_FOR_A_WORKER * _await_workers(client, address) - running.count()
                for item in islice(waiting, max(room, 0)):
                    running.add(client.submit(operator.call, run, item, pure=False))
                if running.is_empty():
                    return
                if not running.has_ready():  # Waiting in Dask would not notice that every worker is gone.
                    time.sleep(SECONDS_BETWEEN_LOOKS)
                    continue
                _, result = next(running)
                if isinstance(result, CancelledError):
                    raise result
                yield result
        except KilledWorker as error:
            raise InputError(
                f"Several workers of {address} died on the same job. Give each more memory (--memory-limit)."
            ) from error
        except (CancelledError, ClosedClientError, OSError) as error:
            raise InputError(
                f"The Dask cluster at {address} failed ({error}). Check that it is running, and run again."
            ) from error

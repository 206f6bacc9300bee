"""One map over jobs, on this machine's cores or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

from crowdtext.errors import InputError
from crowdtext.runtime.code_key import patches, patches_in_keys
from crowdtext.runtime.jobs.cluster import on_cluster
from crowdtext.runtime.jobs.local import can_fork, in_forks, in_processes, in_threads, on_one_core

Item = TypeVar("Item")
Result = TypeVar("Result")
# With less work, starting them costs more than they save over threads.
SECONDS_FOR_FORKS, SECONDS_FOR_PROCESSES = 2, 37.5


def map_jobs(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    jobs: int = 1,
    *,
    seconds: float | None = None,
    scheduler: str | None = None,
) -> Iterator[Result]:
    """`function` of each item, lazily.

    A new process lacks this one's patches. So none starts if a cached step's key holds a patch, nor for
    `jobs` if there is any: those are trainings, which may make their steps where they run.

    Args:
        function: One job.
        items: Each job's input.
        jobs: How many run at a time, each in a process of its own.
        seconds: In place of `jobs`, for a function that is safe in threads: about how long all would take
            on one core. That decides whether processes are worth starting.
        scheduler: The address of a Dask cluster to use instead. Only its results come in no fixed order.
    """
    alone = function if seconds is None else partial(on_one_core, function)
    if scheduler:
        if changed := patches_in_keys():
            raise InputError(
                f"{min(changed)} has been changed here, but not on the workers. Empty `scheduler`."
            )
        return on_cluster(scheduler, alone, items)
    if seconds is None:
        return map(function, items) if jobs == 1 or patches() else in_processes(function, items, jobs)
    if seconds >= SECONDS_FOR_PROCESSES and not patches_in_keys():
        return in_processes(alone, items)
    if seconds >= SECONDS_FOR_FORKS and can_fork():
        return in_forks(function, list(items))
    return in_threads(function, iter(items))

"""A real Dask scheduler and worker processes on this machine, started as the manual says."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from distributed import Client

HOST = "127.0.0.1"
START_SECONDS = 120


class Cluster(NamedTuple):
    address: str
    scheduler: "subprocess.Popen[bytes]"
    workers: "list[subprocess.Popen[bytes]]"


@contextmanager
def loopback_cluster(workers: int = 2) -> Iterator[Cluster]:
    """Each worker has one thread, and stays dead if it is killed."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shared = ["--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]
        shared += ["--scheduler-file", str(folder / "scheduler.json")]
        # What a nanny would set.
        environment = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")

        def start(*arguments: str) -> "subprocess.Popen[bytes]":
            command = [sys.executable, "-m", "dask", *arguments, *shared]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        started = [
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", str(folder))
            for _ in range(workers)
        ]
        with Client(scheduler_file=shared[-1], set_as_default=False, timeout=START_SECONDS) as client:
            client.wait_for_workers(workers, START_SECONDS)
        yield Cluster(json.loads((folder / "scheduler.json").read_text())["address"], scheduler, started)

"""Timing a process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

REPEATS = 3


def _measure_once(arguments: list[str]) -> tuple[float, float]:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def measure(arguments: list[str], repeats: int = REPEATS) -> tuple[float, float]:
    """The seconds, and the peak memory in MB, of the median run of Python with these arguments."""
    return sorted(_measure_once(arguments) for _ in range(repeats))[repeats // 2]


def prepare(write_model: Callable[[Path], None], folder: Path) -> None:
    """In a process of its own: Linux counts a parent's memory in the peak of each later child."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_model, folder).result()

"""Timing a process, and watching its memory."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from threading import Event, Thread
from typing import Any, NamedTuple

import psutil

ROUNDS = 5
SECONDS_BETWEEN_LOOKS = 0.1


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


def run(command: list[str], environment: Mapping[str, str] | None = None) -> tuple[Cost, str]:
    """The cost and the output. Memory is the largest sum seen over the process and its descendants."""
    started, is_over, peak = time.perf_counter(), Event(), 0
    process = psutil.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)

    def watch() -> None:
        nonlocal peak
        while not is_over.wait(SECONDS_BETWEEN_LOOKS):
            with suppress(psutil.Error):  # A process may end while it is looked at.
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))

    Thread(target=watch, daemon=True).start()
    output = process.communicate()[0]
    is_over.set()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - started, peak / 1e6), output


def measure(arguments: list[str]) -> Cost:
    """One run of Python with these arguments."""
    return run([sys.executable, *arguments])[0]


def medians(commands: Mapping[str, list[str]]) -> dict[str, Cost]:
    """Each command's median run. They take turns, because a shared machine's speed drifts."""
    rounds = [{name: measure(arguments) for name, arguments in commands.items()} for _ in range(ROUNDS)]
    return {name: sorted(each[name] for each in rounds)[ROUNDS // 2] for name in commands}


def call(
    function: Callable[..., Any], *arguments: object, environment: Mapping[str, str] | None = None
) -> tuple[Cost, Any]:
    """Run a function in a process of its own. Its arguments and its result go through JSON."""
    script = (
        f"import json, sys; from {function.__module__} import {function.__name__} as function; "
        "print(json.dumps(function(*json.loads(sys.argv[1]))))"
    )
    cost, output = run([sys.executable, "-c", script, json.dumps(arguments)], environment)
    return cost, json.loads(output.splitlines()[-1])

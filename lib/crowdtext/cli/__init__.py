"""The `crowdtext` command. Each subcommand's module is imported only when it runs, so `--help` is quick."""

import atexit
import gc
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from importlib import import_module

from crowdtext.cli.outputs import check_outputs, deliver
from crowdtext.cli.parser import build_parser
from crowdtext.errors import InputError
from crowdtext.runtime.models.memory import CURE, is_out_of_memory
from crowdtext.runtime.process import (
    fill_closed_streams,
    tidy_up_when_stopped,
    tolerate_lost_messages,
    tune_memory,
)


def _import_and_tune_memory(name: str) -> None:
    """Only where the process is ours. What the imports make stays, so no sweep need visit it."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # So NumPy can use what Arrow frees.
    gc.disable()
    import_module(name)
    gc.freeze()
    tune_memory()
    gc.enable()
    atexit.register(gc.freeze)


def _check_standard_output(options: Namespace) -> None:
    """`train` only prints a remark there: its result is a folder."""
    if sys.stdout is None and options.output is None and options.command != "train":
        raise InputError(
            "standard output is closed, so the result would be lost. Send it to a file, or name one with -o."
        )


def _message_for(error: Exception) -> str | None:
    """None for a fault of ours, which keeps its traceback."""
    if is_out_of_memory(error) and not str(error).endswith(CURE):
        return f"ran out of memory. {CURE}"
    if isinstance(error, BrokenExecutor):
        return (
            "a worker process was killed, most likely because the machine ran out of memory. Close other "
            "programs, or use a machine with more memory."
        )
    return str(error) if isinstance(error, InputError) else None


def main(arguments: Sequence[str] | None = None) -> int:
    if is_our_process := arguments is None:
        tolerate_lost_messages()
        tidy_up_when_stopped()
    options = build_parser().parse_args(arguments)
    command = f"crowdtext.cli.{options.command}"
    logging.basicConfig(format="crowdtext: %(message)s")
    try:
        _check_standard_output(options)
        check_outputs(options)
        if is_our_process:
            fill_closed_streams()  # Only now, so that `-o /dev/stdout` is refused if that is closed.
            _import_and_tune_memory(command)
        deliver(import_module(command).run(options), options.output)
    except BrokenPipeError:
        return 141
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if (message := _message_for(error)) is None:
            raise
        print(f"crowdtext: {message}", file=sys.stderr)
        return 2
    return 0

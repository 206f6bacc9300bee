"""The `crowdtext` command. Each subcommand's module is imported only when it runs, so `--help` is quick."""

import atexit
import gc
import logging
import sys
from collections.abc import Sequence
from importlib import import_module

from crowdtext.cli.outputs import check_outputs, deliver
from crowdtext.cli.parser import build_parser
from crowdtext.errors import InputError


def _collect_less_garbage() -> None:
    """Only where the process is ours. Words make many objects and few cycles, and a sweep visits them all."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        _collect_less_garbage()
    options = build_parser().parse_args(arguments)
    logging.basicConfig(format="crowdtext: %(message)s")
    try:
        check_outputs(options)
        deliver(import_module(f"crowdtext.cli.{options.command}").run(options), options.output)
    except BrokenPipeError:
        return 141
    except InputError as error:
        print(f"crowdtext: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0

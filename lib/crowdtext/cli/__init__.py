"""The `crowdtext` command. Each subcommand's module is imported only when it runs, so `--help` is quick."""

import argparse
import logging
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from crowdtext.cli.parser import build_parser
from crowdtext.errors import InputError
from crowdtext.runtime.files import write_text


def _check_output(options: argparse.Namespace, option: str) -> None:
    """Before the work starts, which may take long."""
    output: Path | None = vars(options).get(option)
    if output is None:
        return
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"{output}: can't write here. Give a file name in a folder that exists.")
    sources = [vars(options).get(name) for name in ("file", "input", "gold")]
    if any(source and source.resolve() == output.resolve() for source in sources):
        raise InputError(f"{output}: is the input file too. Choose another name for the output.")
    if option != "output" and options.output and options.output.resolve() == output.resolve():
        raise InputError(f"{output}: is given for both -o and --{option}. Choose two names.")


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    logging.basicConfig(format="crowdtext: %(message)s")
    try:
        _check_output(options, "output")
        _check_output(options, "skills")
        result: str = import_module(f"crowdtext.cli.{options.command}").run(options)
        if options.output:
            write_text(options.output, result)
        else:
            sys.stdout.buffer.write(result.encode())  # UTF-8 like the files, whatever the locale.
            sys.stdout.flush()
    except BrokenPipeError:
        return 141
    except InputError as error:
        print(f"crowdtext: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0

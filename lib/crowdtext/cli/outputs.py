"""Where results go. Every path is checked before the work starts, which may take long."""

import os
import sys
from argparse import Namespace
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from crowdtext.errors import InputError
from crowdtext.runtime.files import STANDARD_INPUT, write_text

if TYPE_CHECKING:
    import pandas as pd

OUTPUTS = {"output": "-o", "skills": "--skills", "workers": "--workers"}
INPUTS = ("input", "gold", "corrections", "exclude")


def check_outputs(options: Namespace) -> None:
    taken: dict[Path, str] = {}
    for name, flag in OUTPUTS.items():
        if output := vars(options).get(name):
            _check_writable(output)
            _check_is_no_input(output, options)
            if (other := taken.setdefault(output.resolve(), flag)) != flag:
                raise InputError(f"{output}: is given for both {other} and {flag}. Choose two names.")


def check_ending(output: Path | None, endings: Collection[str]) -> None:
    if output is None or output.suffix.lower() in endings:
        return
    if not output.suffix and (output.is_fifo() or output.is_relative_to("/dev")):
        return  # A pipe or a device has no ending, and gets CSV like standard output.
    *some, last = endings
    raise InputError(f"{output}: the ending chooses the format. Make it {', '.join(some)} or {last}.")


def _check_writable(output: Path) -> None:
    try:
        if output.is_dir() or not output.parent.is_dir():
            raise InputError(f"{output}: can't write here. Give a file name in a folder that exists.")
        if output.exists() and not os.access(output, os.W_OK):
            raise InputError(f"{output}: is read-only. Allow writing, or choose another name.")
        if output.is_file() or not output.exists():
            # The file will be made in a scratch folder like this one, and then moved.
            target = output.resolve()
            TemporaryDirectory(prefix=f".{target.name}.", suffix=".part", dir=target.parent).cleanup()
    except (OSError, RuntimeError) as error:  # The latter is a loop of links.
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{output}: can't write here ({cause}). Choose another place.") from error


def _check_is_no_input(output: Path, options: Namespace) -> None:
    for folder in filter(os.path.isdir, vars(options).get("files", ())):
        if output.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{output}: is in the input folder {folder}. Write the output outside it.")
    if output.is_file() and any(os.path.samestat(each, output.stat()) for each in _inputs(options)):
        raise InputError(f"{output}: is the input file too. Choose another name for the output.")


def _inputs(options: Namespace) -> Iterator[os.stat_result]:
    """What the files are, since a file may have several names, or be behind standard input."""
    paths = [*vars(options).get("files", ()), *filter(None, map(vars(options).get, INPUTS))]
    paths += [path for folder in filter(os.path.isdir, paths) for path in folder.rglob("*")]
    if model := vars(options).get("model"):
        paths += [model / "crowdtext.json", *model.glob("*.safetensors")]
    for path in paths:
        with suppress(OSError):  # Its reader names the cause.
            yield os.fstat(0) if path == STANDARD_INPUT else path.stat()


def deliver(result: "str | pd.DataFrame", output: Path | None) -> None:
    """Text goes out as it is. A table takes the format of the ending, and is CSV on standard output."""
    if isinstance(result, str):
        return write_text(output, result) if output else _print(result)

    from crowdtext.exports.spreadsheets import format_csv
    from crowdtext.exports.writers import write_table

    return write_table(result, output) if output else _print(format_csv(result))


def _print(text: str) -> None:
    rest = memoryview(text.encode())  # UTF-8 like the files, whatever the locale.
    try:
        while rest:  # Unbuffered, a write takes what fits and says nothing of the rest.
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.flush()
    except OSError as error:
        # Python flushes again as it exits, and would complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise InputError(
            f"standard output: {error.strerror}. Free some space, or write somewhere else."
        ) from error

"""Where results go. Every path is checked before the work starts, which may take long."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from crowdtext.errors import InputError
from crowdtext.runtime.destinations import check_destinations
from crowdtext.runtime.destinations import check_ending as check_ending
from crowdtext.runtime.files import write_text

if TYPE_CHECKING:
    import pandas as pd

OUTPUTS = {"output": "-o", "skills": "--skills", "workers": "--workers"}
INPUTS = ("input", "gold", "corrections", "exclude")


def check_outputs(options: Namespace) -> None:
    given = vars(options)
    outputs = {flag: given.get(name) for name, flag in OUTPUTS.items()}
    check_destinations(outputs, [*given.get("files", ()), *map(given.get, INPUTS)], given.get("model"))


def deliver(result: "str | pd.DataFrame", output: Path | None) -> None:
    """Text goes out as it is. A table takes the format of the ending, and is CSV on standard output."""
    if isinstance(result, str):
        return write_text(output, result) if output else _print(result)

    from crowdtext.formats.tables.spreadsheets import format_csv
    from crowdtext.formats.tables.writers import write_table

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

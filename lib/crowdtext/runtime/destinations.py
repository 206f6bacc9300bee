"""Checks on where results will go. They come before the work, which may take long."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.runtime.files import STANDARD_INPUT, prepare_to_replace


def check_destinations(
    outputs: Mapping[str, Path | None], inputs: Iterable[Path | None], model: Path | None = None
) -> None:
    """Refuse an output that can't be written, or that would replace an input or another output.

    Args:
        outputs: By what the user calls each. `None` is one that wasn't asked for.
        inputs: The files and folders that will be read.
        model: A saved model's folder, which may hold other files too.
    """
    read = list(filter(None, inputs))
    if model:
        read += [model / "crowdtext.json", *model.glob("*.safetensors")]
    taken: dict[str, str] = {}
    for name, output in outputs.items():
        if output:
            _check_writable(output)
            _check_is_no_input(output, read)
            # macOS and Windows take names that differ only in case for one file.
            if (other := taken.setdefault(str(output.resolve()).lower(), name)) != name:
                raise InputError(f"{output}: is given for both {other} and {name}. Choose two names.")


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
            prepare_to_replace(output)
    except (OSError, RuntimeError) as error:  # The latter is a loop of links.
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{output}: can't write here ({cause}). Choose another place.") from error


def _check_is_no_input(output: Path, inputs: list[Path]) -> None:
    for folder in filter(os.path.isdir, inputs):
        if output.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{output}: is in the input folder {folder}. Write the output outside it.")
    if output.is_file() and any(os.path.samestat(each, output.stat()) for each in _identities(inputs)):
        raise InputError(f"{output}: is the input file too. Choose another name for the output.")


def _identities(inputs: list[Path]) -> Iterator[os.stat_result]:
    """What the files are, since a file may have several names, or be behind standard input."""
    within = [path for folder in filter(os.path.isdir, inputs) for path in folder.rglob("*")]
    for path in [*inputs, *within]:
        with suppress(OSError):  # Its reader names the cause.
            yield os.fstat(0) if path == STANDARD_INPUT else path.stat()

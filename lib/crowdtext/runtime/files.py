"""Reading text, and writing files so that a killed process never leaves half of one."""

import hashlib
import io
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from crowdtext.errors import InputError


def read_text(path: Path, *, verbatim: bool = False) -> str:
    """CR and CRLF become LF, unless `verbatim`."""
    try:
        return decode(path.read_bytes(), path, verbatim=verbatim)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error


def decode(content: bytes, source: object, *, verbatim: bool = False) -> str:
    try:
        return io.TextIOWrapper(
            io.BytesIO(content), encoding="utf-8-sig", newline="" if verbatim else None
        ).read()
    except UnicodeDecodeError as error:
        raise InputError(
            f"{source}: byte {error.start} is not UTF-8. Save the file as UTF-8 text."
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block succeeds."""
    if path.exists() and not path.is_file():  # A pipe or a device can only be written to.
        yield path
        return
    path = path.resolve()
    # In a folder, since a library may put temporary files of its own beside the scratch file.
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part") / path.name
    scratch.parent.mkdir(exist_ok=True)
    try:
        yield scratch
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    finally:
        shutil.rmtree(scratch.parent, ignore_errors=True)


def remove_abandoned_scratch(folder: Path) -> None:
    """What `replacing` left in processes that were killed. Half a checkpoint can take gigabytes."""
    for scratch in folder.glob(".*.[0-9]*.part"):
        if not psutil.pid_exists(int(scratch.name.split(".")[-2])):
            shutil.rmtree(scratch, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    try:
        with replacing(path) as scratch:
            scratch.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Free some space, or write somewhere else.") from error


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

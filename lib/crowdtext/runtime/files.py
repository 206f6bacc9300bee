"""Reading text, and writing files so that a killed process never leaves half of one."""

import codecs
import gzip
import hashlib
import io
import json
import shutil
import sys
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from crowdtext.errors import InputError
from crowdtext.runtime.scratch import remove_abandoned_scratch, scratch_in

STANDARD_INPUT = Path("-")
MOST_UNPACKED_BYTES = 10**9


def ending_of(path: Path) -> str:
    """In lower case, and without gzip's.

    >>> ending_of(Path("answers.CSV.gz"))
    '.csv'
    """
    return Path(path.name.lower().removesuffix(".gz")).suffix


@lru_cache(maxsize=1)
def _piped(stream: TextIO) -> bytes:
    """Kept, since a pipe can be read only once."""
    return stream.buffer.read()


@contextmanager
def _opened(path: Path) -> Iterator[io.BufferedIOBase]:
    if path == STANDARD_INPUT and sys.stdin is None:
        raise InputError(f"{path}: standard input is closed. Pipe a file in, or give its path.")
    try:
        with (
            io.BufferedReader(io.BytesIO(_piped(sys.stdin)))
            if path == STANDARD_INPUT
            else path.open("rb") as file
        ):
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path}: can't be unpacked ({error}). Check that the file is whole.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Check the path.") from error


def read_start(path: Path) -> bytes:
    with _opened(path) as file:
        return file.read(1000)


def read_bytes(path: Path) -> bytes:
    """Unpacked, if they are gzip's. `Path("-")` is standard input."""
    with _opened(path) as file:
        if not isinstance(file, gzip.GzipFile):
            return file.read()
        # The size that a gzip file declares can't be trusted.
        content = io.BytesIO()
        while content.write(file.read(2**20)):
            if content.tell() > MOST_UNPACKED_BYTES:
                raise InputError(
                    f"{path}: unpacks to more than the limit of {MOST_UNPACKED_BYTES / 1e9:.0f} GB. "
                    "Unpack it yourself, or export fewer rows or columns."
                )
        return content.getvalue()


def read_text(path: Path, *, verbatim: bool = False) -> str:
    """CR and CRLF become LF, unless `verbatim`."""
    return decode(read_bytes(path), path, verbatim=verbatim)


def read_utf8(path: Path) -> bytes:
    """Checked, and without a byte order mark."""
    content = read_bytes(path)
    try:
        blocks = (content[start : start + 2**16] for start in range(0, len(content), 2**16))
        deque(codecs.iterdecode(blocks, "utf-8"), maxlen=0)
    except UnicodeDecodeError:
        return decode(content, path).encode()  # For its message.
    return content.removeprefix(codecs.BOM_UTF8)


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
    with scratch_in(path.parent) as folder:
        scratch = folder / path.name
        yield scratch
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path)


def prepare_to_replace(path: Path) -> None:
    """Sweep what killed runs left beside `path`, and raise the OSError that `replacing` would meet."""
    folder = path.resolve().parent
    remove_abandoned_scratch(folder)
    with scratch_in(folder):
        pass


def write_bytes(path: Path, content: bytes) -> None:
    """The content is made first, so that a scratch folder exists only for a moment."""
    try:
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Free some space, or write somewhere else.") from error


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""Compressed files, which are refused before they are unpacked if they would be too large."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.runtime.files import MOST_UNPACKED_BYTES, read_bytes


def check_unpacked_size(path: Path, size: int) -> None:
    if size > MOST_UNPACKED_BYTES:
        raise InputError(
            f"{path}: unpacks to {size / 1e9:.2f} GB, and the limit is {MOST_UNPACKED_BYTES / 1e9:.0f} GB. "
            "Export fewer rows or columns."
        )


@contextmanager
def opened_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """zipfile reads no more than a member's declared size, so that size can be trusted."""
    content = io.BytesIO(read_bytes(path))
    try:
        with zipfile.ZipFile(content) as archive:
            check_unpacked_size(path, sum(member.file_size for member in archive.infolist()))
            yield archive
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{path}: can't be unpacked ({error}). Export it again, with no password."
        ) from error

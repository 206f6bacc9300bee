"""Compressed files, which are refused before they are unpacked if they would be too large."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crowdtext.errors import InputError

MOST_UNPACKED_BYTES = 10**9


def check_unpacked_size(path: Path, size: int) -> None:
    if size > MOST_UNPACKED_BYTES:
        raise InputError(
            f"{path}: unpacks to {size / 1e9:.2f} GB, and the limit is {MOST_UNPACKED_BYTES / 1e9:.0f} GB. "
            "Export fewer rows or columns."
        )


@contextmanager
def opened_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """zipfile reads no more than a member's declared size, so that size can be trusted."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked_size(path, sum(member.file_size for member in archive.infolist()))
            yield archive
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Check the path.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{path}: can't be unpacked ({error}). Export it again, with no password."
        ) from error

"""Folders for unfinished files. Only their owner can read them, and a later run sweeps a killed one's."""

import os
import platform
import re
import secrets
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from crowdtext.runtime.process import tidying_up

# On Windows, a file would keep a private folder's access list when it is moved out.
_MODE = 0o777 if os.name == "nt" else 0o700
_HOST = f"{zlib.crc32(platform.node().encode()):08x}"
_NAME = re.compile(r"\.crowdtext-(?P<host>[0-9a-f]{8})-(?P<process>\d+)-[0-9a-f]{8}\.part")
# Machines may share a disk, and one can't tell whether another's process still runs.
SECONDS_FOR_OTHER_HOSTS = 24 * 3600

_swept: set[Path] = set()


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    """A new folder, which goes when the block ends."""
    if parent not in _swept:  # Once, since a cache writes thousands of files to one folder.
        remove_abandoned_scratch(parent)
    folder = parent / f".crowdtext-{_HOST}-{os.getpid()}-{secrets.token_hex(4)}.part"
    with tidying_up():
        try:
            folder.mkdir(_MODE)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def temporary_folder() -> AbstractContextManager[Path]:
    """`scratch_in` the system's folder for temporary files."""
    return scratch_in(Path(tempfile.gettempdir()))


def remove_abandoned_scratch(parent: Path) -> None:
    """It may hold users' text, and half a checkpoint can take gigabytes."""
    _swept.add(parent)
    for folder in parent.glob(".crowdtext-*.part"):
        with suppress(OSError):  # It is another user's, or another run has just swept it.
            if _is_abandoned(folder):
                shutil.rmtree(folder)


def _is_abandoned(folder: Path) -> bool:
    if not (name := _NAME.fullmatch(folder.name)):
        return False
    if name["host"] == _HOST:
        return not is_running(int(name["process"]))
    return time.time() - folder.stat().st_mtime > SECONDS_FOR_OTHER_HOSTS


def is_running(process: int) -> bool:
    """A killed process keeps its id until its parent asks after it."""
    import psutil

    try:
        return bool(psutil.Process(process).status() != psutil.STATUS_ZOMBIE)
    except psutil.Error as error:
        return isinstance(error, psutil.AccessDenied)

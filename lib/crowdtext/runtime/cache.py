"""Costly steps, each kept in a folder named after its settings, data, seed and code."""

import hashlib
import json
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from crowdtext.runtime.code_key import code_behind as code_behind
from crowdtext.runtime.code_key import code_running_in
from crowdtext.runtime.files import replacing, write_json
from crowdtext.runtime.models.revisions import PINNED, models_in, revisions_of
from crowdtext.runtime.scratch import remove_abandoned_scratch

RECORD = "step.json"


def fingerprint(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@cache
def current_commit() -> str:
    """The commit of the checkout that this package runs from, with `-dirty` after local edits."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    try:
        return subprocess.check_output(
            command, cwd=Path(__file__).parent, text=True, stderr=subprocess.DEVNULL
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


def make_private(path: Path) -> None:
    """Close a file, or a folder and its files, to all but the owner. Only the owner can."""
    with suppress(OSError):
        if (mode := path.stat().st_mode) & 0o077 and not path.is_symlink():
            path.chmod(mode & 0o700)
            for each in path.glob("*"):
                make_private(each)


class Step:
    """A folder for one result, and a record of what made it and how long that took over all attempts.

    Args:
        cache_folder: Where the step's folder goes.
        name: The kind of step.
        key: Its settings, data and seed. An entry `model` or `encoder` names a pretrained model.
        code: `code_behind` whatever fills the step. By default, the library and the calling cell.
    """

    def __init__(self, cache_folder: Path, name: str, key: dict[str, Any], code: str | None = None) -> None:
        code = code or code_running_in(sys._getframe(1))
        pins = sorted(PINNED.get(model, "") for model in models_in(key))
        self.folder = cache_folder / f"{name}-{fingerprint([key, code, pins])}"
        self.folder.mkdir(0o700, parents=True, exist_ok=True)  # It may come to hold users' text.
        make_private(self.folder)
        remove_abandoned_scratch(self.folder)
        self.record: dict[str, Any] = {"step": name, "key": key, "code": code, "commit": current_commit()}
        self.record |= {"models": {}, "seconds": 0.0, "finished": False}
        self.reread()

    def reread(self) -> None:
        """Take up what an earlier attempt or another process has recorded."""
        if (self.folder / RECORD).exists():
            self.record = json.loads((self.folder / RECORD).read_text(encoding="utf-8"))
        self.start_clock()

    def start_clock(self) -> None:
        """Count from now, on top of the time that is already logged."""
        self._started = time.perf_counter() - self.record["seconds"]

    @property
    def finished(self) -> bool:
        return bool(self.record["finished"])

    def log_time(self) -> None:
        self.record["seconds"] = round(time.perf_counter() - self._started, 1)
        self.record["models"] = revisions_of(models_in(self.record["key"]))
        write_json(self.folder / RECORD, self.record)

    def finish(self) -> None:
        self.record["finished"] = True
        self.log_time()

    def packed(self) -> "PackedStep":
        files = (path for path in self.folder.iterdir() if path.is_file() and path.name != RECORD)
        return PackedStep(self.record, {path.name: path.read_bytes() for path in files})


class PackedStep(NamedTuple):
    """A step on its way to another machine."""

    record: dict[str, Any]
    files: dict[str, bytes]

    def unpack(self, cache_folder: Path) -> Step:
        step = Step(cache_folder, self.record["step"], self.record["key"], self.record["code"])
        for name, content in self.files.items():
            with replacing(step.folder / name) as scratch:
                scratch.write_bytes(content)
        step.record = self.record
        write_json(step.folder / RECORD, self.record)  # Last, since it may say that the step is finished.
        return step

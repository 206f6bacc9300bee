"""Which file in a folder is a task's recording. Nothing is fetched, and no id is ever opened as a path."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd

from crowdtext.errors import InputError

READABLE = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3")
# The others are found too, so that a message can say why they aren't heard.
ENDINGS = (*READABLE, ".m4a", ".aac", ".webm", ".mp4", ".wma")
_ADDRESS = re.compile(rf"(.*?(?:{'|'.join(map(re.escape, ENDINGS))}))(?:[?#&].*)?", re.DOTALL)


def _folded(name: str) -> str:
    """macOS takes accents apart, and nobody keeps to one case."""
    return unicodedata.normalize("NFC", name).casefold()


class Folder:
    """The recordings in a folder and those below it, by their stems."""

    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise InputError(f"{path}: is not a folder. Give the folder that holds the recordings.")
        self.path = path
        self._files: dict[str, list[Path]] = defaultdict(list)
        for parent, _, names in os.walk(path):
            for file in (Path(parent, name) for name in names if name.lower().endswith(ENDINGS)):
                self._files[_folded(file.stem)].append(file)
        if not self._files:
            raise InputError(f"{path}: holds no recordings. Their names end in {', '.join(READABLE)}.")

    def example(self) -> str:
        return min(own[0].name for own in self._files.values())

    def find(self, names: Iterable[str]) -> list[Path]:
        """For the first id or address that has any. Several are in folders that it can't tell apart."""
        for *folders, last in (parts for name in names for parts in _readings(name)):
            stem, ending = (Path(last).stem, Path(last).suffix) if last.endswith(ENDINGS) else (last, "")
            if files := self._files.get(stem) or self._files.get(_as_uploaded(stem, folders)):
                depths = [_shared_folders(folders, file) for file in files]
                nearest = [file for file, depth in zip(files, depths, strict=True) if depth == max(depths)]
                order = [ending, *ENDINGS]
                nearest.sort(key=lambda file: (order.index(file.suffix.lower()), file))
                return list({file.parent: file for file in reversed(nearest)}.values())
        return []


def _readings(name: str) -> Iterator[list[str]]:
    """As it stands, as a web address, and as the whole number that a spreadsheet saved as 7.0."""
    for each in (name, unquote(name)):
        own = _folded(each.strip())
        address = _ADDRESS.fullmatch(own)
        yield re.split(r"[/\\]", address[1] if address else own)
    yield re.split(r"[/\\=]", address[1] if address else own.partition("?")[0])
    if whole := re.fullmatch(r"(\d+)\.0", own):
        yield [whole[1]]


def _as_uploaded(stem: str, folders: list[str]) -> str:
    """Without the hash that Label Studio puts before a file's name. Eight digits elsewhere are a date."""
    return re.sub(r"^[0-9a-f]{8}-", "", stem) if "upload" in folders or not stem[:8].isdigit() else stem


def _shared_folders(folders: list[str], file: Path) -> int:
    """How many of an address's last folders are the file's too."""
    pairs = zip(reversed(folders), reversed(file.absolute().parent.parts), strict=False)
    return sum(takewhile(bool, (one == _folded(other) for one, other in pairs)))


def names_by_task(data: pd.DataFrame) -> dict[Any, list[str]]:
    """The audio addresses in a task's other columns, and then its id, which may be a mere row number."""
    names: dict[Any, list[str]] = {task: [] for task in data["task"].unique().tolist()}
    for _, column in data.drop(columns=["task", "text", "worker"], errors="ignore").items():
        cells = {pair for pair in zip(data["task"].tolist(), column, strict=True) if _is_address(pair[1])}
        # One address for every task is an example's, or the instructions'.
        if len({cell for _, cell in cells}) > 1 or len({task for task, _ in cells}) == 1:
            for task, cell in sorted(cells, key=lambda pair: pair[1]):
                names[task].append(cell)
    return {task: [*own, str(task)] for task, own in names.items()}


def _is_address(cell: object) -> bool:
    return isinstance(cell, str) and bool(_ADDRESS.fullmatch(cell.strip().lower()))

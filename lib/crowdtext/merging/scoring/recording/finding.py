"""Which file in a folder is a task's recording. Nothing is fetched, and no id is ever opened as a path."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd

from crowdtext.errors import InputError

_COMMON = ".wav .flac .ogg .oga .opus .mp3 .aiff .aif"
_RARE = ".aifc .au .snd .caf .w64 .rf64 .bwf .wave .sph .nist .voc .mp2 .mpga"
# libsndfile lacks these. They are found too, so that a message can say why they aren't heard.
_UNREADABLE = ".m4a .m4b .aac .webm .weba .mp4 .mov .mkv .mka .avi .wma .wmv .amr .3gp .ac3 .ape .wv .dss"
ENDINGS = tuple(f"{_COMMON} {_RARE} {_UNREADABLE}".split())
# The first group keeps a host, such as example.com.au, from being taken for a file.
_ADDRESS = re.compile(
    rf"((?:https?://[^/?#]*)?+.*?(?:{'|'.join(map(re.escape, ENDINGS))}))(?:[?#&].*)?", re.DOTALL
)


def _folded(name: str) -> str:
    """macOS takes accents apart, and nobody keeps to one case."""
    return unicodedata.normalize("NFC", name).casefold()


class Folder:
    """The files in a folder and those below it, by their stems."""

    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise InputError(f"{path}: is not a folder. Give the folder that holds the recordings.")
        self.path = path
        self._files: dict[str, list[Path]] = defaultdict(list)
        for parent, _, names in os.walk(path):
            for file in (Path(parent, name) for name in names):
                self._files[_folded(file.stem)].append(file)
        if not self.example():
            raise InputError(f"{path}: holds no recordings. Save them there as WAV, FLAC, MP3, Ogg or AIFF.")

    def example(self) -> str:
        files = sorted(chain(*self._files.values()), key=lambda file: (not _has_ending(file), file.name))
        return next((file.name for file in files if _is_recording(file)), "")

    def find(self, names: Iterable[str]) -> list[Path]:
        """For the first id or address that has any. Several are in folders that it can't tell apart."""
        for *folders, last in (parts for name in names for parts in _readings(name)):
            stem, ending = (Path(last).stem, Path(last).suffix) if last.endswith(ENDINGS) else (last, "")
            if files := self._named(stem, ending) or self._named(_as_uploaded(stem, folders), ending):
                return _chosen(files, folders, ending)
        return []

    def _named(self, stem: str, ending: str) -> list[Path]:
        """A converter may keep the old ending, as in 59.m4a.flac."""
        files = {file for each in (stem, stem + ending) for file in self._files.get(each, [])}
        return list(filter(_is_recording, files))


def _has_ending(file: Path) -> bool:
    return file.suffix.lower() in ENDINGS


def _is_recording(file: Path) -> bool:
    return _has_ending(file) or _is_readable(file)


def _is_readable(file: Path) -> bool:
    from crowdtext.merging.scoring.recording.sound import (
        is_readable,  # Merging text alone loads no sound library.
    )

    return is_readable(file)


def _chosen(files: list[Path], folders: list[str], ending: str) -> list[Path]:
    """One from each folder that fits the address best. A file that can't be read never hides its copy."""
    if len(files) == 1:
        return files
    by_folder: dict[Path, list[Path]] = defaultdict(list)
    for file in sorted(files, key=lambda file: (_rank(file, ending), file)):
        by_folder[file.parent].append(file)
    depths = {folder: _shared_folders(folders, own[0]) for folder, own in by_folder.items()}
    nearest = [folder for folder, depth in depths.items() if depth == max(depths.values())]

    # Elsewhere, a file of the same name may be another recording: one beside an original of its own is.
    unconverted = [folder for folder in nearest if all(map(_needs_converting, by_folder[folder]))]
    copies = [
        folder
        for folder, own in by_folder.items()
        if not any(map(_needs_converting, own))
        and (folder in nearest or any(_are_nested(folder, each) for each in unconverted))
    ]
    if len(unconverted) == 1 and copies:
        nearest = sorted({*nearest, *copies} - {*unconverted})
    return [next(filter(_is_readable, by_folder[folder]), by_folder[folder][0]) for folder in nearest]


def _rank(file: Path, wanted: str) -> int:
    own = file.suffix.lower()
    return [wanted or ENDINGS[0], *ENDINGS, own].index(own)


def _needs_converting(file: Path) -> bool:
    return file.suffix.lower() in _UNREADABLE.split() and not _is_readable(file)


def _are_nested(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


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

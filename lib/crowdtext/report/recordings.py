"""Which address, if any, a task's player may be given."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

_ENDING = r"\.(?:wav|mp3|m4a|aac|flac|ogg|oga|opus|webm|mp4)"
_WEB = re.compile(r"https?://[^\s/\\][^\x00-\x1f]*", re.IGNORECASE)
_WEB_AUDIO = re.compile(rf"{_ENDING}(?:$|[?#&])", re.IGNORECASE)
# No scheme, drive or root, and nothing that a browser would drop to reveal one.
_RELATIVE = re.compile(rf"[^\x00-\x20/\\:][^\x00-\x1f:]*{_ENDING}", re.IGNORECASE)
_AUDIO_COLUMN = re.compile("audio|recording|sound|clip", re.IGNORECASE)


def recording_in(cells: Iterable[tuple[object, object]]) -> str:
    """An http(s) or relative audio address among a task's (column, value) pairs, or "".

    >>> recording_in([("image", "https://example.org/1.png"), ("file", "clips/take #1.wav")])
    'clips/take%20%231.wav'
    """
    found = ""
    for column, value in cells:
        address = value.strip() if isinstance(value, str) else ""
        if _WEB.fullmatch(address) and (_WEB_AUDIO.search(address) or _AUDIO_COLUMN.search(str(column))):
            return address  # It plays wherever the page is, so it beats a file's name.
        if not found and _RELATIVE.fullmatch(address):
            found = quote(address.replace("\\", "/"))
    return found


def path_from_page(recording: Path, recordings: Path, page_folder: Path) -> str:
    """The way to a file in the folder `recordings`, unless that would spell out its full path.

    It would if the page and the folder meet only at the top of the disk, as in /home. The path then starts at
    the folder's name, so that it holds once the folder is beside the page.

    >>> path_from_page(Path("/home/ann/clips/7.wav"), Path("/home/ann/clips"), Path("/home/ann/out"))
    '../clips/7.wav'
    >>> path_from_page(Path("/home/ann/clips/7.wav"), Path("/home/ann/clips"), Path("/tmp"))
    'clips/7.wav'
    """
    # As a browser does, this follows no links.
    recordings, page_folder = (Path(os.path.normpath(each.absolute())) for each in (recordings, page_folder))
    shared = (each for each in recordings.parents if len(each.parts) > 2 or each == recordings.parent)
    is_near = any(map(page_folder.is_relative_to, shared))
    return os.path.relpath(recording, page_folder if is_near else recordings.parent)

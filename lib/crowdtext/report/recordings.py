"""Which address, if any, a task's player may be given."""

import re
from collections.abc import Iterable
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

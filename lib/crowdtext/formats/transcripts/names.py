"""How the names that systems give one recording meet: talk.en and talk, or line0.gt and line0.pred."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from os.path import commonprefix
from pathlib import Path

UNNAMED = "recording"  # Of lone files whose names differ.

_MEDIA = r"wav|mp3|mp4|m4a|flac|ogg|opus|webm|aac|aiff?|wma|mkv|mov|png|jpe?g|tiff?|jp2|pdf"
_INNER_ENDING = re.compile(rf"\.({_MEDIA}|alto|page|seglst)$", re.IGNORECASE)
_LANGUAGE = r"(?:[a-z]{2}|eng|deu|ger|fra|fre|spa|ita|por|nld|rus|zho|chi|jpn|kor|ara|hin)(?:[-_]\w{2,4})*"
_ROLE = r"gold|truth|true|ref|hyp|pred|out|asr|ocr|auto|hocr|nrm|bin|txt|transcript"
_TAGS = re.compile(rf"(?<=.)(?:\.(?:{_LANGUAGE}|{_ROLE}|{_MEDIA})){{1,4}}$", re.IGNORECASE)
# Digits after _ or - more often number a recording than name a system.
_ENDING = re.compile(r"(?:[._ -]\D+|\.[^\W\d][^.]*)$")


def file_stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def recording_stem(path: Path) -> str:
    """Without the recording's ending, which some tools keep, or the format's: call.wav.srt, p1.alto.xml."""
    return _INNER_ENDING.sub("", file_stem(path))


def untagged(name: str) -> str:
    """
    >>> [untagged(name) for name in ("talk.en-US", "line0.gt", "call.2")]
    ['talk', 'line0', 'call.2']
    """
    return _TAGS.sub("", unicodedata.normalize("NFC", name))  # macOS parts accents from their letters.


def matched_names(sides: Sequence[Collection[str]]) -> list[dict[str, str]]:
    """Each side's names, with those under which they meet the others'. Names that meet already stay.

    >>> matched_names([["1.gt", "2.gt"], ["1_guess", "2_guess"]])
    [{'1.gt': '1', '2.gt': '2'}, {'1_guess': '1', '2_guess': '2'}]
    """
    given = [{name: name for name in side} for side in sides]
    bare = [_if_distinct({name: untagged(name) for name in side}, side) for side in given]
    short = [_if_distinct(_without_shared_ending(side), side) for side in bare]
    return min(given, bare, short, key=lambda way: len({name for side in way for name in side.values()}))


def _if_distinct(names: dict[str, str], otherwise: dict[str, str]) -> dict[str, str]:
    return names if len(set(names.values())) == len(names) else otherwise


def _without_shared_ending(names: dict[str, str]) -> dict[str, str]:
    shared = commonprefix([name[::-1] for name in names.values()])[::-1]  # noqa: RUF071 (no paths)
    ending = len(names) > 1 and _ENDING.search(shared)
    return {own: name.removesuffix(ending[0]) or name for own, name in names.items()} if ending else names

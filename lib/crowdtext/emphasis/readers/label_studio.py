"""The marked spans in a Label Studio export."""

import logging
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from crowdtext.emphasis.readers.spans import Marks, Span
from crowdtext.errors import InputError
from crowdtext.exports.records import Record
from crowdtext.exports.schemas import StudioResult, StudioTask, StudioValue

MARKED = "labels"

logger = logging.getLogger(__name__)


def marked_results(tasks: list[StudioTask]) -> list[StudioResult]:
    """The regions of a recording have labels too, and don't count."""
    results = (result for task in tasks for each in task.annotations for result in each.results(MARKED))
    return [result for result in results if not result.is_in_recording]


def marks_in_studio(path: Path, records: list[Record], field: str | None) -> Iterator[Marks]:
    """`field` names the text in each task's `data`."""
    tasks = list(StudioTask.parse(records, path))
    if not (targets := {result.to_name for result in marked_results([task for _, task in tasks])}):
        raise InputError(f"{path}: has no marked spans. Export a project that uses the Labels tag on text.")
    field = field or _guess_field(path, [task for _, task in tasks], targets)
    if len(targets) > 1 and field not in targets:
        raise InputError(f"{path}: has spans in {' and '.join(sorted(targets))}. Give --text-column one.")
    moved, mismatched = [], []
    for place, task in tasks:
        if not isinstance(text := task.data.get(field), str):
            raise InputError(
                f"{place}: has no text in {field!r}. Fill it in, or name another field with --text-column."
            )
        for annotation in task.annotations:
            results = [] if annotation.was_cancelled else annotation.results(MARKED)
            values = [each.value for each in results if len(targets) == 1 or each.to_name == field]
            spans = [_locate(text, value, place) for value in values]
            reason = "cancelled" if annotation.was_cancelled else ""
            if None in spans:
                mismatched.append(task.id)
                reason = f"with a span whose text disagrees with its offsets (first in task {mismatched[0]})"
            elif spans != [(value.start, value.end) for value in values]:
                moved.append(place)
            yield Marks(place, task.id, text, annotation.author, list(filter(None, spans)), reason)
    if moved:
        logger.warning(
            f"{moved[0]}: a span's text disagrees with its offsets, in {len(moved)} answer(s) in all. They "
            "count UTF-16 units, or a line break as one character, and were moved onto that text."
        )


def _guess_field(path: Path, tasks: list[StudioTask], targets: set[str]) -> str:
    fields = {name for task in tasks for name, value in task.data.items() if isinstance(value, str)}
    for names in (targets, {"text"}, fields) if len(targets) == 1 else ():
        if len(found := names.intersection(fields)) == 1:
            return found.pop()
    raise InputError(f"{path}: its tasks have {', '.join(sorted(fields))}. Choose one with --text-column.")


def _locate(text: str, value: StudioValue, place: str) -> Span | None:
    """The span in code points, by the first way of counting that gives the span's own text."""
    if isinstance(value.start, str) or isinstance(value.end, str):
        raise InputError(f"{place}: a span is placed in HTML. Export a project that uses the Text tag.")
    start, end = int(value.start), int(value.end)
    if not isinstance(value.text, str) or _squeezed(text[start:end]) == _squeezed(value.text):
        return start, end
    for points in _other_countings(text):
        if 0 <= start <= end < len(points) and _squeezed(text[points[start] : points[end]]) == _squeezed(
            value.text
        ):
            return points[start], points[end]
    return None


def _squeezed(text: str) -> str:
    """Label Studio may write a span's line break as a backslash and an n."""
    return re.sub(r"\s|\\n", "", text)


@lru_cache(maxsize=1)
def _other_countings(text: str) -> list[list[int]]:
    """The code point at each offset: in UTF-16 units, with CRLF as one character, and with both."""
    return [
        [
            at
            for at, character in enumerate(text + " ")
            if not (joins_crlf and text[at - 1 : at + 1] == "\r\n")
            for _ in range(1 + (in_utf16 and ord(character) > 0xFFFF))
        ]
        for in_utf16, joins_crlf in ((True, False), (False, True), (True, True))
    ]

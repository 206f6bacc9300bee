"""The marked spans in a Label Studio export."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.formats.spans.offsets import NOWHERE, code_points, moved
from crowdtext.formats.spans.spans import NO_ANSWER, Marks, Span
from crowdtext.formats.tables.records import Record, as_cell
from crowdtext.formats.tools.label_studio.choices import CHOSEN
from crowdtext.formats.tools.label_studio.shapes import controls, is_unmarked_studio, studio_spans
from crowdtext.formats.tools.label_studio.tasks import MARKED, TYPED, StudioTask, StudioValue, read_tasks

# Units, and whether CRLF is one character. Today's way of counting comes first.
COUNTINGS = (("code-points", False), ("utf-16", False), ("code-points", True), ("utf-16", True))
_STORED_FILE = re.compile(r"/data/(upload|local-files)/.+|(s3|gs|azure-blob)://.+|\S*/\S+\.txt(\?\S*)?", re.I)
_WEB_ADDRESS = re.compile(r"https?://\S+", re.I)

logger = logging.getLogger(__name__)


def marks_in_studio(path: Path, records: list[Record], field: str | None) -> Iterator[Marks]:
    """`field` names the text in each task's `data`."""
    tasks, spans_found = list(read_tasks(path, records, MARKED)), list(studio_spans(records))
    targets = {str(result.get("to_name") or "") for result in spans_found}
    if not targets and not is_unmarked_studio(records):
        raise InputError(f"{path}: has no marked spans. Export a project that uses the Labels tag on text.")
    field = field or _guess_field(path, [task for _, task in tasks], targets)
    if len(targets) > 1:
        if field not in targets:
            raise InputError(f"{path}: has spans in {' and '.join(sorted(targets))}. Give --text-column one.")
        targets = {field}
    if others := [*controls(records, CHOSEN), *controls(records, TYPED)]:
        logger.warning(
            f"{path}: read the marked spans, and not {', '.join(others)[:300]}. To merge those instead, name "
            "choices with --label-column, or a text area with --text-column."
        )
    # Among ordinary texts, one that is only a link is a text too.
    are_links = all(_WEB_ADDRESS.fullmatch(str(task.data.get(field))) for _, task in tasks)
    shifted, shortened, mismatched = [], [], []
    for place, task in tasks:
        if not isinstance(text := task.data.get(field), str):
            raise InputError(
                f"{place}: has no text in {field!r}. Fill it in, or name another field with --text-column."
            )
        if not task.annotations:
            yield Marks(place, task.id, text, "", [], NO_ANSWER)
        for annotation in task.annotations:
            results = [] if (reason := annotation.left_out_as) else annotation.results(MARKED)
            pairs = [
                (each.value, label)
                for each in results
                if each.to_name in targets
                for label in _labels(each.value)
            ]
            values, labels = [value for value, _ in pairs], tuple(label for _, label in pairs)
            given = [_offsets(value, place) for value in values]
            quotes = [value.text if isinstance(value.text, str) else "" for value in values]
            if values and (are_links or _STORED_FILE.fullmatch(text)):
                _check_not_an_address(place, field, text, quotes)
            spans = [_locate(text, *each) for each in zip(given, quotes, strict=True)]
            if NOWHERE in spans:
                mismatched.append(task.id)
                reason = f"with a span whose text disagrees with its offsets (first in task {mismatched[0]})"
            elif spans != given:
                shifted.append(place)
            elif not all(_is_quoted(text, *each) for each in zip(spans, quotes, strict=True) if each[1]):
                shortened.append(place)
            yield Marks(
                place,
                task.id,
                text,
                annotation.author,
                spans,
                reason,
                labels,
                not any(quotes),
                annotation.time,
            )
    if shifted:
        logger.warning(
            f"{shifted[0]}: a span's text disagrees with its offsets, in {len(shifted)} answer(s) in all. "
            "They count UTF-16 units, or a line break as one character, and were moved onto that text."
        )
    if shortened:
        logger.warning(
            f"{shortened[0]}: a span's text is only a part of what its offsets cover, in {len(shortened)} "
            "answer(s) in all. The offsets were followed."
        )


def _labels(value: StudioValue) -> list[str]:
    """A span with several labels counts once for each."""
    own = (value.model_extra or {}).get(MARKED)
    return list(map(as_cell, own if isinstance(own, list) and own else [own or ""]))


def _guess_field(path: Path, tasks: list[StudioTask], targets: set[str]) -> str:
    fields = {name for task in tasks for name, value in task.data.items() if isinstance(value, str)}
    if not fields:
        raise InputError(f"{path}: its tasks have no text in their data. Export a project that has texts.")
    for names in (targets, {"text"}, fields) if len(targets) <= 1 else ():
        if len(found := names.intersection(fields)) == 1:
            return found.pop()
    raise InputError(f"{path}: its tasks have {', '.join(sorted(fields))}. Choose one with --text-column.")


def _check_not_an_address(place: str, field: str, text: str, quotes: list[str]) -> None:
    if not all(quote and quote in text for quote in quotes):
        raise InputError(
            f"{place}: {field!r} holds a file's address, {text[:80]!r}, and the export lacks the text that "
            "was marked. Put each file's text in that field, or name another field with --text-column."
        )


def _offsets(value: StudioValue, place: str) -> Span:
    if isinstance(value.start, str) or isinstance(value.end, str):
        raise InputError(f"{place}: a span is placed in HTML. Export a project that uses the Text tag.")
    if value.start % 1 or value.end % 1:
        raise InputError(f"{place}: a span runs from {value.start} to {value.end}. Give whole offsets.")
    return int(value.start), int(value.end)


def _locate(text: str, span: Span, quote: str) -> Span:
    """In code points, by the first way of counting that gives the span's own text, or else that covers it."""
    if not quote or (0 <= span[0] <= span[1] <= len(text) and _is_quoted(text, span, quote)):
        return span
    spans = [moved(span, code_points(text, unit, joins_crlf=joins)) for unit, joins in COUNTINGS]
    exact = [each for each in spans if _is_quoted(text, each, quote)]
    covering = [(start, end) for start, end in spans if _squeezed(quote) in _squeezed(text[start:end])]
    return [*exact, *covering, NOWHERE][0]


def _is_quoted(text: str, span: Span, quote: str) -> bool:
    covered = text[span[0] : span[1]]
    return covered == quote or _squeezed(covered) == _squeezed(quote)


def _squeezed(text: str) -> str:
    """Label Studio may write a span's line break as a backslash and an n."""
    return re.sub(r"\s|\\n", "", text)

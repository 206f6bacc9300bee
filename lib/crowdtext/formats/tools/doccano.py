"""The marked spans in a doccano export."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pydantic import AliasChoices, Field, model_validator

from crowdtext.formats.spans.spans import NO_ANSWER, Marks
from crowdtext.formats.tables.records import Record
from crowdtext.formats.tables.schemas import Schema
from crowdtext.formats.tools.media import has_media

DOCCANO_FIELDS = ("label", "labels", "entities", "annotations")
# Files that are named after no user: everyone's spans together, and the texts that nobody marked.
POOLED, UNTOUCHED = "all", "unknown"
UNSEEN = "with nothing marked, taken as unseen (--unmarked seen counts them)"

logger = logging.getLogger(__name__)


class DoccanoSpan(Schema):
    start_offset: int
    end_offset: int
    label: str = ""
    user: str = ""  # Only in old exports.

    @model_validator(mode="before")
    @classmethod
    def _from_triple(cls, span: Any) -> Any:
        names = ("start_offset", "end_offset", "label")
        return dict(zip(names, span, strict=False)) if isinstance(span, list) and len(span) <= 3 else span


class DoccanoRow(Schema):
    id: str = ""
    text: str = Field(validation_alias=AliasChoices("text", "data"))
    spans: list[DoccanoSpan] = Field(validation_alias=AliasChoices(*DOCCANO_FIELDS))

    @model_validator(mode="before")
    @classmethod
    def _without_namesakes(cls, row: Record) -> Record:
        """The user's own columns come back too, and one may be called `label`."""
        lists = [name for name in DOCCANO_FIELDS if isinstance(row.get(name), list)]
        own = [name for name in lists if any(map(_is_span, row[name]))]
        own = own or [name for name in lists if not row[name]]
        return {name: row[name] for name in row if not own or name == own[0] or name not in DOCCANO_FIELDS}


def marks_in_doccano(source: str, records: list[Record], stem: str, unmarked: str) -> Iterator[Marks]:
    """Of one file. Its `stem` names the annotator, unless its spans do."""
    rows = list(DoccanoRow.parse(records, source))
    users = {span.user or stem for _, row in rows for span in row.spans}
    if stem == POOLED and POOLED in users:
        logger.warning(
            f"{source}: doccano pools everyone's spans in a file of this name, so it counts as one "
            'annotator. To compare annotators, turn off "Share annotations" and export again.'
        )
    if stem == UNTOUCHED and not users:
        yield from (Marks(place, row.id, row.text, "", [], NO_ANSWER) for place, row in rows)
        return
    for place, row in rows:
        by_user: dict[str, list[DoccanoSpan]] = defaultdict(list)
        if unmarked == "seen":
            by_user.update((user, []) for user in sorted(users) or [stem])
        for span in row.spans:
            by_user[span.user or stem].append(span)
        if not by_user:
            yield Marks(place, row.id, row.text, stem, [], UNSEEN)
        for user, own in by_user.items():
            spans, labels = (
                [(each.start_offset, each.end_offset) for each in own],
                (each.label for each in own),
            )
            yield Marks(place, row.id, row.text, user, spans, labels=tuple(labels), may_count_otherwise=True)


def _is_span(span: object) -> bool:
    return isinstance(span, list) or (isinstance(span, dict) and "start_offset" in span)


def has_doccano_spans(row: Record) -> bool:
    # A table of answers may carry a tagger's entities along.
    is_answer = "audio_filepath" in row or {"task", "worker"} <= row.keys()
    lists = (own for name in DOCCANO_FIELDS if isinstance(own := row.get(name), list))
    return not is_answer and any(any(map(_is_span, own)) for own in lists)


def is_unmarked_doccano(row: Record) -> bool:
    is_empty = any(row.get(name) == [] for name in DOCCANO_FIELDS)
    return is_empty and "text" in row and not row.keys() & {"task", "worker"} and not has_media(row)

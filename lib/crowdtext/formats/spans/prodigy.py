"""The marked spans in a Prodigy export."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from crowdtext.formats.spans.spans import Marks, Span
from crowdtext.formats.tables.records import Record
from crowdtext.formats.tables.schemas import Schema

REASONS = {"accept": "", "reject": "rejected", "ignore": "ignored"}
Answer = Annotated[
    Literal["accept", "reject", "ignore"], BeforeValidator(lambda own: str(own).strip().lower())
]


class ProdigySpan(Schema):
    start: int
    end: int
    label: str = ""
    answer: Answer = "accept"  # A span has its own once yes-or-no questions have been merged.


class ProdigyRow(Schema):
    text: str
    spans: list[ProdigySpan] = Field(default_factory=list)
    answer: Answer
    key: str = Field("", validation_alias="_input_hash")
    annotator: str = Field("", validation_alias=AliasChoices("_annotator_id", "_session_id"))
    view: str = Field("", validation_alias="_view_id")
    time: str = Field("", validation_alias="_timestamp")

    @property
    def is_binary(self) -> bool:
        """Whether the annotator said yes or no to the spans shown, and marked none themselves."""
        return self.view.strip().lower() in ("ner", "spans")


def marks_in_prodigy(path: Path, records: list[Record]) -> Iterator[Marks]:
    # For each text and annotator, the last answer to each yes-or-no question.
    questions: dict[tuple[str, str, str], dict[object, Marks]] = {}
    unnamed: Counter[object] = Counter()
    for place, row in ProdigyRow.parse(records, path):
        spans: list[Span] = [(span.start, span.end) for span in row.spans if span.answer == "accept"]
        labels = tuple(span.label for span in row.spans)
        marks = Marks(
            place, row.key, row.text, row.annotator, spans, REASONS[row.answer], labels, time=row.time
        )
        if not row.is_binary:
            yield marks
            continue
        question = row.key, row.text, *spans, *labels
        unnamed[question] += not row.annotator
        own = questions.setdefault((row.key, row.text, row.annotator or f"unnamed {unnamed[question]}"), {})
        if question in own:
            yield replace(own[question], left_out_as="replaced by the same annotator's later answer")
        own[question] = marks.or_later(own.get(question))
    for own in questions.values():
        yield from (each for each in own.values() if each.left_out_as)
        if accepted := [each for each in own.values() if not each.left_out_as]:
            spans = [span for each in accepted for span in each.spans]
            labels = tuple(label for each in accepted for label in each.labels)
            yield replace(accepted[0], spans=spans, labels=labels)

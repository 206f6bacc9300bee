"""Prodigy's exports of transcriptions and of marked spans. In both, `answer` is the annotator's decision."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from crowdtext.formats.answers.columns import Columns, is_constant, matching, missing, position
from crowdtext.formats.answers.rows import Batch, accepted, long_answers
from crowdtext.formats.answers.task_columns import task_columns
from crowdtext.formats.spans.spans import Marks, Span
from crowdtext.formats.tables.records import Record, objects_in
from crowdtext.formats.tables.schemas import Schema
from crowdtext.formats.tables.table import Table
from crowdtext.formats.tools.doccano import has_doccano_spans
from crowdtext.formats.tools.media import MEDIA_FIELDS

INPUT = "_input_hash"
ANNOTATOR = ("_annotator_id", "_session_id")  # The first that a row has.
DECISIONS = {"accept": "accepted", "reject": "rejected", "ignore": "skipped"}
_TYPED = ["transcript(ion)?", "user[ _]?input"]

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
    key: str = Field("", validation_alias=INPUT)
    annotator: str = Field("", validation_alias=AliasChoices(*ANNOTATOR))
    view: str = Field("", validation_alias="_view_id")
    time: str = Field("", validation_alias="_timestamp")

    @property
    def is_binary(self) -> bool:
        """Whether the annotator said yes or no to the spans shown, and marked none themselves."""
        return self.view.strip().lower() in ("ner", "spans")

    @property
    def left_out_as(self) -> str:
        return {"accept": "", "reject": "rejected", "ignore": "ignored"}[self.answer]


def answers_in_prodigy(table: Table, columns: Columns, verbatim: bool) -> Batch:
    """Here `text` is only the name of the recording's file."""
    task = columns.find(table, "task")
    task = _recording_column(table) if task is None else task
    texts = columns.named_texts(table) or matching(table.names, _TYPED)
    if not texts:
        raise missing(table, "text", rename=False)
    decision = table.names.index("answer")
    worker = columns.find(table, "worker")
    positions = {"task": task, "status": decision} | ({} if worker is None else {"worker": worker})
    answers = long_answers(table, positions, texts, verbatim)
    if worker is None:
        for at in (position(table, name) for name in reversed(ANNOTATOR)):
            if at is not None:
                names = table.optional(at).reindex(answers.index)
                answers["worker"] = names.where(names != "", answers.get("worker", ""))
    answers["status"] = answers["status"].str.lower().replace(DECISIONS)
    inner = [at for at, name in enumerate(table.names) if name.startswith("_")]
    own = task_columns(table, task, [*positions.values(), *texts, *inner])
    return Batch(accepted(table, answers), own)


def _recording_column(table: Table) -> int:
    """The recording's path if that tells the inputs apart, or else Prodigy's hash of the input."""
    hashed = position(table, INPUT)
    for at in (position(table, name) for name in ("path", "audio", "video", "image")):
        if at is None:
            continue
        paths = table.optional(at)
        if (paths == "").any() or paths.str.startswith("data:").any():
            continue
        if hashed is None or is_constant(table.optional(hashed), paths):
            return at
    if hashed is None:
        raise missing(table, "task")
    return hashed


def marks_in_prodigy(path: Path, records: list[Record]) -> Iterator[Marks]:
    # For each text and annotator, the last answer to each yes-or-no question.
    questions: dict[tuple[str, str, str], dict[object, Marks]] = {}
    unnamed: Counter[object] = Counter()
    for place, row in ProdigyRow.parse(records, path):
        kept_spans = [span for span in row.spans if span.answer == "accept"]
        spans: list[Span] = [(span.start, span.end) for span in kept_spans]
        labels = tuple(span.label for span in kept_spans)
        marks = Marks(place, row.key, row.text, row.annotator, spans, row.left_out_as, labels, time=row.time)
        if not row.is_binary:
            yield marks
            continue
        question = row.key, row.text, *spans, *(span.label for span in row.spans)
        unnamed[question] += not row.annotator
        own = questions.setdefault((row.key, row.text, row.annotator or f"unnamed {unnamed[question]}"), {})
        if question in own:
            yield replace(own[question], left_out_as="replaced by the same annotator's later answer")
        own[question] = marks.or_later(own.get(question))
    for own in questions.values():
        yield from (each for each in own.values() if each.left_out_as)
        if kept := [each for each in own.values() if not each.left_out_as]:
            spans = [span for each in kept for span in each.spans]
            labels = tuple(label for each in kept for label in each.labels)
            yield replace(kept[0], spans=spans, labels=labels)


def is_prodigy(records: list[Record]) -> bool:
    """A doccano row may have a column of the user's that is called `answer`."""
    with_answer = [each for each in records if "answer" in each]
    return bool(with_answer) and (
        any(each.keys() & {"spans", INPUT} for each in with_answer)
        or not any(map(has_doccano_spans, records))
    )


def has_prodigy_spans(row: Record) -> bool:
    return "transcript" not in row and any("start" in span for span in objects_in(row.get("spans")))


def is_unmarked_prodigy(row: Record) -> bool:
    """Any other field may hold what the annotator typed."""
    fields = {name for name in row if not name.startswith("_")}
    has_text = bool(row.keys() & {"spans", INPUT}) and "text" in row
    is_manual = bool(row.keys() & {"spans", "tokens"}) and not fields & {
        *MEDIA_FIELDS,
        "transcript",
        "user_input",
    }
    return has_text and (is_manual or fields <= {"text", "meta", "answer"})

"""Label Studio's tasks and their annotations: who made each, when, and whether it counts."""

from collections.abc import Iterator
from functools import reduce
from pathlib import Path

from pydantic import AliasChoices, ConfigDict, Field

from crowdtext.errors import InputError
from crowdtext.formats.tables.records import Record, as_cell
from crowdtext.formats.tables.schemas import Schema
from crowdtext.formats.times import is_earlier

TYPED = "textarea"
MARKED = "labels"


class StudioValue(Schema):
    model_config = ConfigDict(extra="allow")  # A region's shape.

    text: list[str] | str | None = None
    # Seconds in a recording, or characters in a text. Markup has a path here instead.
    start: float | str = Field(default=0, union_mode="left_to_right")
    end: float | str = Field(default=0, union_mode="left_to_right")


class StudioResult(Schema):
    model_config = ConfigDict(extra="allow")  # The size and number of a region's image.

    id: str = ""
    type: str = ""
    from_name: str = ""
    to_name: str = ""
    value: StudioValue = StudioValue()
    original_length: str = ""  # Of a recording, in seconds.

    @property
    def kind(self) -> str:
        return self.type.strip().lower()

    def is_mistyped(self, kind: str) -> bool:
        """Whether its value is of this kind, and its type isn't. Other controls name a key of the value."""
        value, keys = self.value, self.value.model_extra or {}
        if self.kind in (kind, TYPED) or self.kind in keys:
            return False
        is_span = "start" in value.model_fields_set
        if isinstance(value.text, list) or (value.text and not is_span):
            return kind == TYPED
        return kind == MARKED and is_span and MARKED in keys


class StudioReview(Schema):
    accepted: bool | None = None
    created_at: str = ""


def _later(review: StudioReview, following: StudioReview) -> StudioReview:
    return review if is_earlier(following.created_at, review.created_at) else following


class StudioAnnotation(Schema):
    completed_by: str | Record = ""
    was_cancelled: bool = False
    skipped: bool = False  # In old exports.
    ground_truth: bool = False
    result: list[StudioResult] = Field(default_factory=list)
    last_action: str = ""
    reviews: list[StudioReview] = Field(default_factory=list)
    created_at: str = ""
    updated_at: str = ""

    @property
    def left_out_as(self) -> str:
        """Empty if it counts. The last review decides, unless the annotation was changed after it."""
        action = self.last_action.strip().lower().replace(" ", "_")
        if self.was_cancelled or self.skipped or action == "skipped":
            return "cancelled"
        if action in ("accepted", "fixed_and_accepted", "updated"):
            return ""
        if not self.reviews:
            return "rejected" if action == "rejected" else ""
        verdicts = (each for each in self.reviews if each.accepted is not None)
        last = reduce(_later, verdicts, StudioReview(accepted=True))
        return "rejected" if action == "rejected" or not last.accepted else ""

    @property
    def time(self) -> str:
        """A review updates an annotation too."""
        return self.created_at if self.reviews else self.updated_at or self.created_at

    @property
    def author(self) -> str:
        if isinstance(self.completed_by, str):
            return self.completed_by
        return as_cell(self.completed_by.get("email") or self.completed_by.get("id"))

    def results(self, kind: str) -> list[StudioResult]:
        return [each for each in self.result if each.kind == kind]


class StudioTask(Schema):
    """Its `predictions` and `drafts` are not answers."""

    id: str = ""
    data: Record
    annotations: list[StudioAnnotation] = Field(
        default_factory=list, validation_alias=AliasChoices("annotations", "completions")
    )


def read_tasks(path: Path, records: list[Record], kind: str) -> Iterator[tuple[str, StudioTask]]:
    """Each with its place. A result of this `kind` under another type would pass for a blank answer."""
    for place, task in StudioTask.parse(records, path):
        for annotation in task.annotations:
            for result in annotation.result:
                if result.type != kind and result.is_mistyped(kind) and not annotation.left_out_as:
                    raise InputError(
                        f"{place}: a result has the type {result.type[:40]!r}, but holds what a {kind!r} "
                        "result does. Correct its type, or export the data again."
                    )
        yield place, task

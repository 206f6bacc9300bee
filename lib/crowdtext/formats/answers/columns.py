"""Which of a table's columns holds what: plain names, Toloka's, MTurk's, or those that the user gives."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.tables.table import NoHeaderError, Table
from crowdtext.formats.tables.tables import read_table

# For each role, patterns of lower-case names. A later pattern counts only if no earlier one matches.
KNOWN = {
    "task": ["task", "hit[ _]?id", r"input[:.].+", r"task[ _]?id|clip([ _]?id)?"],
    "text": [
        "hypothesis",  # Beside it, `text` is the true text.
        "text|output|agg_text",
        r"(output:|answer\.)(text|transcript(ion)?)",
        r"output:.+|answer\..+",
        "transcript(ion)?|answer",
    ],
    "worker": [
        "worker|worker_id|performer",
        "assignment: ?worker[ _]?id|worker ?id",
        "annotator[ _]?id",
        "annotator",
    ],
    "status": ["assignment[:_ ]*status"],
    "assignment": ["(assignment: ?)?assignment[ _]?id"],
    "field": ["field([ _]?name)?"],
    "time": [
        "(submit(ted)?|submission|completed|finished)[ _]?(at|on|time|date)|(assignment: ?)?submitted",
        "updated[ _]?at",
        "created[ _]?at|_?time[ _]?stamp",
        "assignment: ?started",
    ],
}
# The columns by which a tool's table is known, as `_bare` writes them.
TOOLS = [
    ("zooniverse", {"annotations", "subjectids"}),
    ("zooniverse extracts", {"subjectid", "task", "datatext"}),
    ("zooniverse extracts", {"subjectid", "task", "classificationid"}),
    ("label studio", {"id", "annotationid", "annotator"}),
    ("label studio", {"id", "leadtime", "annotator"}),
    ("prodigy", {"answer", "inputhash"}),
    ("prodigy", {"answer", "taskhash"}),
    ("prodigy", {"answer", "transcript", "audio", "annotatorid"}),
    ("prodigy", {"answer", "transcript", "audio", "sessionid"}),
]
_FILE = re.compile(r"(input[:.])?(.*[ _.])?(audio|image|video|recording|url|link|path|file(name)?|ocr)")
_NAME = re.compile(r"[^\W\d]+([ :-][^\W\d]+)?")
FLAGS = ("", "{}", "0", "1", "true", "false")
_NOT_TYPED = re.compile(
    r"|id|gold|truth|audio.*|url|link|file([ _]?(name|path|url))?|path|duration.*|length|language|speaker"
    r"|notes?|comments?|assignment[ _]?id|(submitted|completed|finished|created|updated)[ _]?at"
    r"|time[ _]?stamp|(submit|submission)[ _]?(time|date)"
)

logger = logging.getLogger(__name__)


def matching(names: Sequence[str], patterns: Sequence[str]) -> list[int]:
    found = ([at for at, name in enumerate(names) if re.fullmatch(each, name)] for each in patterns)
    return next(filter(None, found), [])


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name)


def position(table: Table, name: str) -> int | None:
    """Of a tool's column, whatever has become of the underscores in its name."""
    return next((at for at, own in enumerate(table.names) if _bare(own) == _bare(name)), None)


def cells_of(table: Table, name: str) -> "pd.Series[str]":
    """Of a tool's column. All are empty if the table lacks it."""
    return pd.Series("", index=table.numbers) if (at := position(table, name)) is None else table.optional(at)


def tool_of(names: Sequence[str]) -> str | None:
    """None for plain tables, and for Toloka's and MTurk's, whose names alone tell each column's role."""
    bare = set(map(_bare, names))
    is_flat = bare & {"subjectid", "subjectids"} and bare & {"username", "userid", "classificationid"}
    otherwise = "flat zooniverse" if is_flat and not matching(names, KNOWN["task"]) else None
    return next((tool for tool, needed in TOOLS if needed <= bare), otherwise)


def with_times(
    table: Table, answers: pd.DataFrame, texts: Sequence[int], or_else: Sequence[str] = ()
) -> pd.DataFrame:
    """With the `time` at which each was submitted, if a column other than the `texts` tells."""
    found = matching(table.names, [*KNOWN["time"], *or_else])
    if not found or found[0] in texts:
        return answers
    times = table.optional(found[0])
    if table.names[found[0]] == "time":  # A small number there is how long the answer took.
        times = times.mask(times.str.fullmatch(r"\d{1,8}(\.\d*)?"), "")
    return answers.assign(time=times.reindex(answers.index))


def names_a_file(name: str) -> bool:
    return bool(_FILE.fullmatch(name.lower()))


@dataclass(frozen=True)
class Columns:
    """The names that the user gave. Several `texts` are a task's fields, or a wide table's workers.

    With `are_labels` the texts that were named hold labels. With `may_be_labels` a reader may find some.
    """

    task: str | None = None
    texts: Sequence[str] = ()
    worker: str | None = None
    are_labels: bool = False
    may_be_labels: bool = False

    @property
    def are_named(self) -> bool:
        return bool(self.task or self.texts or self.worker)

    def _given(self, role: str) -> list[str]:
        given = {"task": [self.task], "text": self.texts, "worker": [self.worker]}.get(role, [])
        return [name for name in given if name]

    def _patterns(self, role: str) -> list[str]:
        return [re.escape(name.strip().lower()) for name in self._given(role)] or KNOWN[role]

    def rate(self, names: list[str]) -> int:
        """For `read_table`: a long table's header is better than one that may be a wide table's."""
        has_task, has_text = (bool(matching(names, self._patterns(role))) for role in ("task", "text"))
        return 2 if (has_task and has_text) or tool_of(names) else int(has_task and len(names) > 1)

    def candidates(self, table: Table, role: str) -> list[int]:
        return matching(table.names, self._patterns(role))

    def named_texts(self, table: Table) -> list[int]:
        return list(
            dict.fromkeys(replace(self, texts=[name]).find(table, "text") or 0 for name in self.texts)
        )

    def find(self, table: Table, role: str) -> int | None:
        """None if the table has no such column, and the user named none."""
        found = self.candidates(table, role)
        if len(found) > 1:
            flag = f", or choose with --{role}-column" if role in ("task", "text", "worker") else ""
            raise InputError(
                f"{table.path}: the columns {' and '.join(table.header[at] for at in found)} could each be "
                f"the {role}. Rename all but one{flag}."
            )
        if not found and (given := self._given(role)):
            role = "label" if role == "text" and self.are_labels else role
            raise InputError(
                f"{table.path}: has no column {given[0]!r}. "
                f"Give --{role}-column one of {', '.join(table.header)[:300]}."
            )
        return found[0] if found else None


def truth_column(table: Table, text: int | None) -> int | None:
    """Toloka's is the twin of the text's column. One that only flags the control tasks doesn't count."""
    field = "" if text is None else table.names[text].removeprefix("output:")
    beside = ["text", "reference"] if field == "hypothesis" else []
    found = matching(table.names, ["gold|truth", f"golden:{re.escape(field) or '.+'}", *beside])
    return (
        found[0] if len(found) == 1 and not table.optional(found[0]).str.lower().isin(FLAGS).all() else None
    )


def header_without_task(path: Path, error: NoHeaderError) -> str | None:
    """The names in a header that has no task column. None if the file seems to start with data."""
    try:
        return ", ".join(read_table(path, _rate_any_header).header)[:300]
    except NoHeaderError:
        first = [cell.strip() for cell in error.first_row if cell.strip()]
        return ", ".join(first)[:300] if len(first) > 1 and all(map(_NAME.fullmatch, first)) else None


def _rate_any_header(names: list[str]) -> int:
    return sum(bool(matching(names, KNOWN[role])) for role in ("text", "worker")) if len(names) > 1 else 0


def missing(table: Table, role: str, rename: bool = True) -> InputError:
    cure = f"Call it {role!r}, or give" if rename else "Give"
    return InputError(
        f"{table.path}: found no {role} column among {', '.join(table.header)[:300]}. "
        f"{cure} its name with --{role}-column."
    )


def task_column(table: Table, columns: Columns) -> int:
    found = columns.candidates(table, "task")
    if len(found) > 1 and table.names[found[0]].startswith("input"):
        # A task is all of its input fields together, so any that tells the tasks apart can name them.
        inputs = table.take({str(at): at for at in found})
        tasks = len(inputs.drop_duplicates())
        found = [at for at in found if inputs[str(at)].nunique() == tasks][:1] or found
    position = found[0] if len(found) == 1 else columns.find(table, "task")
    if position is None:
        raise missing(table, "task")
    return position


def field_column(table: Table, task: int) -> int | None:
    """A `field` that is the same throughout each task only describes it, as a field of study would."""
    at = Columns().find(table, "field")
    return None if at is None or is_constant(table.optional(at), table.optional(task)) else at


def is_constant(values: "pd.Series[str]", tasks: "pd.Series[Any]") -> bool:
    """Within each task."""
    return values.equals(values.groupby(tasks, sort=False).transform("first"))


def maybe_typed(table: Table, taken: list[int]) -> list[int]:
    return [
        at
        for at, name in enumerate(table.names)
        if at not in taken and not (_NOT_TYPED.fullmatch(name) or names_a_file(name))
    ]


def told_fields(table: Table, fields: list[int]) -> list[int]:
    if len(fields) > 1:
        logger.warning(
            f"{table.path}: read as a task's fields: {', '.join(table.header[at] for at in fields)[:300]}. "
            "To choose other columns, give --text-column for each."
        )
    return fields


def tell_unread(table: Table, texts: list[int], rivals: list[int]) -> None:
    """Of other columns that workers may have typed. Check boxes don't count."""
    unread = [at for at in rivals if at not in texts and not table.optional(at).str.lower().isin(FLAGS).all()]
    if unread:
        read, rest = (", ".join(table.header[at] for at in each)[:300] for each in (texts, unread))
        logger.warning(
            f"{table.path}: read {read}, and not {rest}. To choose the fields, give --text-column for each."
        )

"""Which of a table's columns holds what: plain names, Toloka's, MTurk's, or those that the user gives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from crowdtext.errors import InputError
from crowdtext.exports.table import Table

# For each role, patterns of lower-case names. A later pattern counts only if no earlier one matches.
KNOWN = {
    "task": ["task", "hit[ _]?id", r"input[:.].+", r"task[ _]?id|clip([ _]?id)?"],
    "text": [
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
}
FLAGS = ("", "0", "1", "true", "false")


def matching(names: Sequence[str], patterns: Sequence[str]) -> list[int]:
    found = ([at for at, name in enumerate(names) if re.fullmatch(each, name)] for each in patterns)
    return next(filter(None, found), [])


@dataclass(frozen=True)
class Columns:
    """The names that the user gave. Several `texts` make a wide table, with one column a worker."""

    task: str | None = None
    texts: Sequence[str] = ()
    worker: str | None = None

    def _given(self, role: str) -> list[str]:
        given = {"task": [self.task], "text": self.texts, "worker": [self.worker]}.get(role, [])
        return [name for name in given if name]

    def _patterns(self, role: str) -> list[str]:
        return [re.escape(name.strip().lower()) for name in self._given(role)] or KNOWN[role]

    def rate(self, names: list[str]) -> int:
        """For `read_table`: a long table's header is better than one that may be a wide table's."""
        has_task, has_text = (bool(matching(names, self._patterns(role))) for role in ("task", "text"))
        return 2 if has_task and has_text else int(has_task and len(names) > 1)

    def candidates(self, table: Table, role: str) -> list[int]:
        return matching(table.names, self._patterns(role))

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
            raise InputError(
                f"{table.path}: has no column {given[0]!r}. "
                f"Give --{role}-column one of {', '.join(table.header)[:300]}."
            )
        return found[0] if found else None


def truth_column(table: Table, text: int | None) -> int | None:
    """Toloka's is the twin of the text's column. One that only flags the control tasks doesn't count."""
    field = "" if text is None else table.names[text].removeprefix("output:")
    found = matching(table.names, ["gold|truth", f"golden:{re.escape(field) or '.+'}"])
    return (
        found[0] if len(found) == 1 and not table.optional(found[0]).str.lower().isin(FLAGS).all() else None
    )


def missing(table: Table, role: str) -> InputError:
    return InputError(
        f"{table.path}: found no {role} column among {', '.join(table.header)[:300]}. "
        f"Call it {role!r}, or give its name with --{role}-column."
    )

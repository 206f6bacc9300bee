"""Where an MTurk batch differs from a plain table."""

import pandas as pd

from crowdtext.formats.answers.columns import matching
from crowdtext.formats.tables.records import parse_records
from crowdtext.formats.tables.table import Table

BLANK = "{}"
FORM_COLUMN = "answer.taskanswers"


def with_form_fields(table: Table) -> Table:
    """MTurk can put a whole form in one JSON cell. Each of its text fields becomes a column."""
    if FORM_COLUMN not in table.names:
        return table
    at = table.names.index(FORM_COLUMN)
    forms = {
        number: {
            field: value
            for record in parse_records(cell, f"{table.place(number)}, in {table.header[at]}")
            for field, value in record.items()
            if isinstance(value, str)
        }
        for number, cell in zip(table.numbers, table.take({"form": at})["form"], strict=True)
    }
    fields = list(dict.fromkeys(field for form in forms.values() for field in form))
    header = [*table.header[:at], *(f"Answer.{field}" for field in fields), *table.header[at + 1 :]]
    rows = (
        (number, [*cells[:at], *(forms[number].get(field, "") for field in fields), *cells[at + 1 :]])
        for number, cells in table.rows()
    )
    return Table(table.path, header, rows, table.unit)


def with_blanks(table: Table, texts: "pd.Series[str]") -> "pd.Series[str]":
    is_batch = matching(table.names, [r"hit[ _]?id|answer\..+"])
    return texts.mask(texts.str.strip() == BLANK, "") if is_batch else texts


def with_rejections(table: Table, status: "pd.Series[str]") -> "pd.Series[str]":
    """A requester rejects submitted work by filling in the column Reject."""
    for at in matching(table.names, ["reject"]):
        is_marked = ~table.optional(at).str.lower().isin(["", "0", "false"]).reindex(status.index)
        status = status.mask(is_marked & (status.str.lower() == "submitted"), "rejected")
    return status

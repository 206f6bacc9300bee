import csv
import json
import re
import zipfile

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

from crowdtext import InputError
from crowdtext.aggregation import read_answers
from crowdtext.formats.tables.spreadsheets import check_fits_workbook, format_csv, unguard
from crowdtext.formats.tables.writers import WRITERS, write_table

TEXTS = [
    "=1+1",
    "#N/A",
    "007",
    "1e5",
    "TRUE",
    "NA",
    " a\tb ",
    'x\r\n"y",',
    "😀 é\u2028/",
    "_x0041_",
    "'=a",
    "-.5",
]
TABLE = pd.DataFrame(
    {"task": [f"{n:03}" for n in range(len(TEXTS))], "text": TEXTS, "share": 1 / 3, "count": 2}
)


def delimited(path, delimiter):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter=delimiter))
    return [[row["task"], unguard(row["text"]), float(row["share"]), int(row["count"])] for row in rows]


def workbook(path):
    """Excel undoes the _xHHHH_ spelling, and openpyxl leaves it."""
    rows = list(openpyxl.load_workbook(path).active.values)[1:]
    return [
        [task, re.sub("_x(....)_", lambda m: chr(int(m[1], 16)), text), *rest] for task, text, *rest in rows
    ]


READERS = {
    ".csv": lambda path: delimited(path, ","),
    ".tsv": lambda path: delimited(path, "\t"),
    ".xlsx": workbook,
    ".jsonl": lambda path: [list(json.loads(line).values()) for line in path.read_bytes().splitlines()],
    ".parquet": lambda path: [list(row.values()) for row in pq.read_table(path).to_pylist()],
}


@pytest.mark.parametrize("ending", WRITERS)
def test_every_format_keeps_texts_and_numbers(tmp_path, ending):
    write_table(TABLE, path := tmp_path / f"out{ending.upper()}")
    lower = path.rename(path.with_suffix(ending))
    assert READERS[ending](lower) == [[f"{n:03}", text, 0.3333, 2] for n, text in enumerate(TEXTS)]
    assert read_answers(lower, verbatim=True)["text"].tolist() == TEXTS


def test_a_workbook_has_no_formula_and_no_error_cell(tmp_path):
    write_table(TABLE.rename(columns={"count": "=2+2"}), tmp_path / "out.xlsx")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml").decode()
    assert "<f" not in sheet
    assert set(re.findall(r' t="(\w+)"', sheet)) == {"inlineStr", "n"}


def test_what_is_missing_is_null_or_an_empty_cell(tmp_path):
    table = pd.DataFrame({"a": [float("nan")], "b": pd.array([None], "Int64"), "c": [None], "d": [True]})
    write_table(table, tmp_path / "out.jsonl")
    write_table(table, tmp_path / "out.xlsx")
    assert (tmp_path / "out.jsonl").read_text() == '{"a": null, "b": null, "c": null, "d": true}\n'
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1] == (None, None, None, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\x0bb", "in task '7', the column 'text' has the character U+000B"),
        ("a\uffff", "U+FFFF"),
        ("a" * 32_768, "32,768 characters"),
        ("😀" * 16_384, "32,768 characters"),
    ],
    ids=["control", "non-character", "long", "emoji"],
)
def test_what_a_workbook_cannot_hold_is_refused_and_the_old_file_stays(write, text, message):
    path = write("old", "out.xlsx")
    with pytest.raises(InputError, match=re.escape(message)):
        write_table(pd.DataFrame({"task": ["7"], "text": [text]}), path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_the_longest_cell_is_whole(tmp_path):
    write_table(pd.DataFrame({"text": ["a" * 32_767]}), tmp_path / "out.xlsx")
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"].value == "a" * 32_767


def test_a_sheet_needs_a_row_for_its_header(tmp_path):
    with pytest.raises(InputError, match="1,048,575 rows"):
        check_fits_workbook(pd.DataFrame({"task": range(1_048_576)}), tmp_path / "out.xlsx")


def test_column_names_are_guarded_and_signed_numbers_are_not():
    assert format_csv(pd.DataFrame({"=a": ["-33.86", "-1.5+2"]})).split() == ["'=a", "-33.86", "'-1.5+2"]

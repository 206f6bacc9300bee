"""A workbook's cells, as a spreadsheet shows them."""

import zipfile
from datetime import datetime, time, timedelta

import pytest
from openpyxl import Workbook

from crowdtext import InputError
from crowdtext.aggregation import read_answers

MOMENT = datetime(1984, 7, 2, 15, 4, 5)
SHOWN = [
    (0.1 + 0.2, "General", "0.3"),
    (123456789012345, "General", "123456789012345"),
    (True, "General", "TRUE"),
    (0.5, "0%", "50%"),
    (0.07, "0.0%", "7.0%"),
    (2134, "00000", "02134"),
    (2.675, "0.00", "2.68"),
    (0.5, "#.##", ".5"),
    (0, "#,##0", "0"),
    (-1234567.5, '"$"#,##0.00', "-$1,234,567.50"),
    (-1200, "#,##0_);[Red](#,##0)", "(1,200)"),
    (5, "0.00\\ [$€-407]", "5.00 €"),
    (5551234567, "(000) 000-0000", "(555) 123-4567"),
    (3, '0" mg"', "3 mg"),
    (MOMENT, "dd/mm/yyyy", "02/07/1984"),
    (MOMENT, "[$-409]dddd, mmmm d, yy;@", "Monday, July 2, 84"),
    (MOMENT, "yyyy-mm-dd h:mm:ss AM/PM", "1984-07-02 3:04:05 PM"),
    (time(0, 4, 5), "mm:ss", "04:05"),
    (timedelta(hours=26, minutes=3), "[h]:mm:ss", "26:03:00"),
]


def workbook(path, *cells, note=None):
    book = Workbook()
    book.active.append(["task", "text", "note"])
    for task, (value, code) in enumerate(cells):
        book.active.append([task, value, note])
        book.active.cell(task + 2, 2).number_format = code
    book.save(path / "a.xlsx")
    return path / "a.xlsx"


def texts(path):
    return read_answers(path)["text"].tolist()


def test_cells_are_read_as_shown(tmp_path, caplog):
    assert texts(workbook(tmp_path, *(each[:2] for each in SHOWN))) == [each[2] for each in SHOWN]
    assert not caplog.text


@pytest.mark.parametrize(
    ("value", "code", "text", "message"),
    [
        (datetime(1984, 7, 2), "mm-dd-yy", "1984-07-02", "its plain value is read"),
        (1.5, "# ?/?", "1.5", "its plain value is read"),
        (123456789012, "0.00E+00", "123456789012", "its plain value is read"),
        ("#N/A", "General", "", "holds an error"),
        ("=hello", "General", "=hello", "is read as typed"),
    ],
)
def test_a_cell_that_is_not_read_as_shown_is_named(tmp_path, caplog, value, code, text, message):
    assert texts(workbook(tmp_path, (value, code))) == [text]
    assert "cell B2" in caplog.text
    assert message in caplog.text


@pytest.mark.parametrize("formula", ["=A2", "=$A$2", '=upper("a")'])
def test_an_uncomputed_formula_is_refused_only_where_it_is_read(tmp_path, formula):
    with pytest.raises(InputError, match="cell B2: holds a formula that was never computed"):
        texts(workbook(tmp_path, (formula, "General")))
    assert texts(workbook(tmp_path, ("a", "General"), note=formula)) == ["a"]


@pytest.mark.parametrize("result", ["cat", ""])
def test_a_computed_formula_gives_its_result(tmp_path, result):
    with (
        zipfile.ZipFile(workbook(tmp_path, ("=C2", "General"))) as old,
        zipfile.ZipFile(tmp_path / "computed.xlsx", "w") as new,
    ):
        for name in old.namelist():
            part = old.read(name).decode().replace('<c r="B2"', '<c r="B2" t="str"')
            for empty in ("<v />", "<v/>", "<v></v>"):
                part = part.replace(empty, f"<v>{result}</v>")
            new.writestr(name, part)
    assert texts(tmp_path / "computed.xlsx") == [result]

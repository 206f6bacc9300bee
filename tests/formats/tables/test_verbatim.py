"""An answer's text, byte for byte, from a file to a table and on to CSV."""

import csv
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtext import InputError
from crowdtext.aggregation import read_answers
from crowdtext.formats.tables.spreadsheets import format_csv

AWKWARD = st.sampled_from([*"\r\n\t ,;\"'=-1\0\x85\u2028\ufeff", "\r\n", ', "'])
TEXTS = st.lists(st.lists(AWKWARD | st.characters(codec="utf-8")).map("".join), min_size=1, max_size=4)
WRITERS = {
    "csv": lambda table, path: path.write_bytes(format_csv(table).encode()),
    "jsonl": lambda table, path: path.write_text("\r\n".join(map(json.dumps, table.to_dict("records")))),
    "parquet": lambda table, path: table.to_parquet(path),
}


def texts_in(path, **columns):
    return read_answers(path, verbatim=True, **columns)["text"].tolist()


@pytest.mark.parametrize("ending", WRITERS)
@given(TEXTS)
def test_any_text_is_read_back(tmp_path_factory, ending, texts):
    path = tmp_path_factory.getbasetemp() / f"verbatim.{ending}"
    WRITERS[ending](pd.DataFrame({"task": "1", "text": texts}), path)
    assert texts_in(path) == texts


@given(TEXTS)
def test_another_reader_finds_the_written_text_but_for_the_guard(texts):
    written = format_csv(pd.DataFrame({"text": texts, "task": "1"}))
    _, *rows = csv.reader(io.StringIO(written, newline=""), strict=True)
    for (cell, _), text in zip(rows, texts, strict=True):
        assert cell == text or (cell == f"'{text}" and text.lstrip("'")[0] in "=+-@")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["task,text", " 1 , a ", '1,"b\r\nc\rd\n"'], [" a ", "b\r\nc\rd\n"]),
        (["task\ttext", " 1 \t a ", '1\t" ""b"" "', '1\t"c '], [" a ", ' "b" ', '"c ']),
        (["task\ttext", "1\t a ", '1\t"b\r\nc"'], [" a ", "b\r\nc"]),
        (['Batch "4', "task,text", '1, "a, ""b"""', '1, say "c"'], ['a, "b"', ' say "c"']),
        (["task, text", "1, a ", '1, "b, c"'], ["a", "b, c"]),
        (["task \t text", "1 \t a "], ["a"]),
    ],
)
def test_only_the_text_keeps_its_white_space(write, end, lines, expected):
    answers = read_answers(write(end.join(lines) + end), verbatim=True)
    assert answers.to_dict("list") == {"task": ["1"] * len(expected), "text": expected}


def test_by_default_cells_are_stripped_and_lines_end_in_lf(write):
    assert read_answers(write('task,text\n1," a\r\nb\rc "\n'))["text"].tolist() == ["a\nb\nc"]


def test_wide_tables_forms_and_workbooks(write, tmp_path):
    assert texts_in(write("task,Ann,Bo\n1, a,b \n")) == [" a", "b "]
    assert texts_in(write('HITId,Answer.taskAnswers\n1,"[{""heard"": "" a\\r\\n""}]"\n')) == [" a\r\n"]
    pd.DataFrame({"task": 1, "text": [" a_x000D_\nb\n", " ", "'-c"]}).to_excel(
        tmp_path / "a.xlsx", index=False
    )
    assert texts_in(tmp_path / "a.xlsx") == [" a\r\nb\n", " ", "'-c"]


def test_label_studios_lines_stay_lines(write):
    result = {"type": "textarea", "value": {"text": [" one", "two\r\n"]}}
    task = {"id": 1, "data": {}, "annotations": [{"result": [result]}]}
    assert texts_in(write(json.dumps([task]), "project.json")) == [" one\ntwo\r\n"]


@pytest.mark.parametrize("verbatim", [True, False])
@pytest.mark.parametrize(("delimiter", "end"), [(",", "\n"), ("\t", " ")])
def test_a_long_transcript_is_read_without_a_warning(write, caplog, verbatim, delimiter, end):
    text = f'Well, he said, "go".{end}So we went,{end}and paid 1,000,000.{end}' * 20_000 + "End"
    content = pd.DataFrame({"task": [1], "worker": "a", "text": text}).to_csv(index=False, sep=delimiter)
    assert read_answers(write(content), verbatim=verbatim)["text"].tolist() == [text]
    assert len(text) > 1_000_000
    assert not caplog.text


@pytest.mark.parametrize("rows", ['1,a,"hi\r\n2,b,well, bye"', '1,a,"hi\n2,b,\n3,c,go\n4,d,bye"'])
def test_a_stray_quote_is_still_told(write, caplog, rows):
    texts_in(write(f"task,worker,text\n{rows}\n"))
    assert "line 2: a quoted text runs over lines that look like rows" in caplog.text


def test_the_csv_modules_limit_is_left_as_it_was(write):
    with pytest.raises(InputError, match="Close the quoted text"):
        texts_in(write('task,text\n1, "' + 'a,"" ' * 100_000))
    assert csv.field_size_limit() == 131_072

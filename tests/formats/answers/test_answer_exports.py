"""Transcriptions in the shapes that spreadsheets and annotation tools export."""

import csv
import io
import json
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtext import InputError
from crowdtext.aggregation import read_answers, read_texts
from crowdtext.formats.answers.columns import Columns
from crowdtext.formats.answers.files import read_export, read_truths
from crowdtext.formats.tables import archives

ANSWERS = pd.DataFrame(
    {"task": ["007", "007", "7"], "text": ["NA", 'well, "yes"', "None"], "worker": ["ann", "bo", "ann"]}
)
WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "tsv": lambda table, path: table.to_csv(path, index=False, sep="\t"),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "parquet": lambda table, path: table.to_parquet(path),
    "json": lambda table, path: table.to_json(path, orient="records", indent=1),
    "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
}
TOLOKA = (
    "INPUT:audio\tOUTPUT:result\tGOLDEN:result\tASSIGNMENT:assignment_id\t"
    "ASSIGNMENT:worker_id\tASSIGNMENT:status\n"
    "a.mp3\tone\tOne!\tpage1\tann\tAPPROVED\n"
    "b.mp3\ttwo\t\tpage1\tann\tAPPROVED\n"
    "\t\t\t\t\t\n"
    "a.mp3\twon\tOne!\tpage2\tbo\tSUBMITTED\n"
    "a.mp3\tspam\tOne!\tpage3\tcy\tREJECTED\n"
    "c.mp3\t\t\tpage4\tcy\tSKIPPED\n"
)


def rows(path, **columns):
    return read_answers(path, **columns).to_numpy().tolist()


def truths_beside(path):
    return read_export(path, Columns())[1].to_dict()


def quoted(*table):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(table)
    return text.getvalue()


def typed(author, *lines, area="words", **more):
    result = {"type": "textarea", "from_name": area, "value": {"text": list(lines)}}
    return {"completed_by": author, "result": [result], **more}


@pytest.mark.parametrize("ending", WRITERS)
def test_every_kind_of_table_gives_the_same_answers(tmp_path, ending):
    path = tmp_path / f"answers.{ending.upper() if ending == 'csv' else ending}"
    WRITERS[ending](ANSWERS.rename(columns={"worker": "Performer", "text": "output"}), path)
    assert rows(path) == ANSWERS.to_numpy().tolist()


CELLS = st.text("aé0,;|\t\"' \n{中😀", min_size=1, max_size=8).filter(lambda text: text == text.strip())


@pytest.mark.parametrize("ending", ["csv", "json", "jsonl", "parquet"])
@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=4))
def test_whatever_pandas_wrote_is_read_back(tmp_path_factory, ending, cells):
    path = tmp_path_factory.getbasetemp() / f"round_trip.{ending}"
    WRITERS[ending](pd.DataFrame(cells, columns=ANSWERS.columns), path)
    assert rows(path) == list(map(list, cells))


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "jsonl"])
def test_numbers_stay_as_they_look(tmp_path, ending):
    table = pd.DataFrame({"task": [1, 2], "text": ["a", "b"], "worker": pd.array([12, None], "Int64")})
    WRITERS[ending](table.astype(object), tmp_path / f"answers.{ending}")
    assert rows(tmp_path / f"answers.{ending}") == [["1", "a", "12"], ["2", "b", ""]]


def test_a_workbooks_table_may_be_on_a_later_sheet_below_a_title(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Notes": ["Paid in May"]}).to_excel(book, sheet_name="notes")
        ANSWERS.to_excel(book, sheet_name="data", startrow=2, startcol=1, index=False)
        book.sheets["data"]["A1"] = "Batch 4"
    assert rows(tmp_path / "book.xlsx") == ANSWERS.to_numpy().tolist()


def test_a_wide_table_has_one_worker_a_column(write, caplog):
    path = write("clip,audio_url,Ann,Bo,Cy\n1,1.mp3,one,won,\n2,2.mp3,,,\n")
    assert rows(path) == [["1", "one", "Ann"], ["1", "won", "Bo"], ["2", "", ""]]
    assert "one column a worker: Ann, Bo, Cy." in caplog.text
    assert rows(path, text_column=["bo", "cy"]) == [["1", "won", "Bo"], ["2", "", ""]]


def test_columns_can_be_named(write, cli):
    path = write("file,who,heard,text\n1,ann,one,a note\n")
    assert rows(path, task_column="File", text_column="heard", worker_column="who") == [["1", "one", "ann"]]
    assert "\n1,one," in cli("aggregate", path, "--task-column", "file", "--text-column", "heard")[1]


@pytest.mark.parametrize(
    "header",
    [
        "HIT Id,Answer.text,Worker Id,Assignment Status",
        "hit_id,text,worker_id,assignment_status",
        "INPUT:audio,OUTPUT:text,Assignment:Worker Id,Assignment: Status",
    ],
)
def test_a_tools_column_names_may_be_written_as_words(write, header):
    assert rows(write(f"{header}\n1,one,ann,Approved\n1,spam,bo,Rejected\n")) == [["1", "one", "ann"]]


def test_toloka_leaves_out_rejected_work_but_no_task(write, caplog):
    path = write(TOLOKA, "pool.tsv")
    expected = [["a.mp3", "one", "ann"], ["b.mp3", "two", "ann"], ["a.mp3", "won", "bo"], ["c.mp3", "", ""]]
    assert rows(path) == expected
    assert "left out 2 answer(s): 1 rejected, 1 skipped" in caplog.text
    assert truths_beside(path) == read_truths(path).to_dict() == {"a.mp3": "One!"}


def test_of_tolokas_inputs_the_one_that_parts_the_tasks_names_them(write):
    header = "INPUT:language\tINPUT:audio\tOUTPUT:text\tOUTPUT:is_clear\n"
    path = write(header + "en\ta\tone\ttrue\nen\tb\ttwo\ttrue\n", "pool.tsv")
    assert rows(path) == [["a", "one"], ["b", "two"]]


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("Answer.transcript", lambda text: text),
        ("Answer.taskAnswers", lambda text: json.dumps([{"heard": text, "noisy": {"on": False}}])),
    ],
)
def test_mturk_rows_may_omit_the_last_columns(write, caplog, column, cell):
    content = quoted(
        ["HITId", "WorkerId", "AssignmentStatus", "Input.audio_url", column, "Approve", "Reject"],
        ["H1", "A1", "Approved", "a.mp3", cell('he said "go",\nthen left')],
        ["H1", "A2", "Rejected", "a.mp3", cell("spam"), "", "x"],
        ["H2", "A2", "Submitted", "b.mp3", cell("null")],
    )
    assert rows(write(content)) == [["H1", 'he said "go",\nthen left', "A1"], ["H2", "null", "A2"]]
    assert "1 rejected" in caplog.text


def test_label_studio_takes_annotations_alone(write, caplog):
    tasks = [
        {
            "id": 1,
            "data": {"audio": "a.mp3"},
            "annotations": [typed(4, "one", "two"), typed(5, "spam", was_cancelled=True)],
            "predictions": [typed(None, "a model")],
            "drafts": [typed(6, "a draft")],
        },
        {"id": 2, "data": {"audio": "b.mp3"}, "completions": [typed({"id": 5, "email": "bo@x"}, "three")]},
        {"id": 3, "data": {"audio": "c.mp3"}, "annotations": []},
    ]
    path = write(json.dumps(tasks), "project.json")
    assert rows(path) == [["1", "one two", "4"], ["2", "three", "bo@x"], ["3", "", ""]]
    assert "1 cancelled" in caplog.text
    assert read_answers(path, task_column="audio")["task"].tolist() == ["a.mp3", "b.mp3", "c.mp3"]


def test_label_studios_regions_are_read_in_order_of_time(write):
    regions = [
        {"type": "textarea", "value": {"start": start, "end": start + 1, "text": [text]}}
        for start, text in [(10.5, "last"), (9, "first")]
    ]
    task = {"id": 1, "data": {}, "annotations": [{"completed_by": 1, "result": regions}]}
    assert rows(write(json.dumps([task]), "project.json")) == [["1", "first last", "1"]]


@pytest.mark.parametrize("header", ["", "id\tsentence\n"])
def test_true_texts_need_no_header(write, header):
    path = write(header + "a.mp3\tone, two\n\nb.mp3\tNA\n", "gt.txt")
    assert read_texts(path).tolist() == ["one, two", "NA"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("INPUT:a,OUTPUT:text,GOLDEN:is_clear\n1,a,yes\n", {}),
        ("INPUT:a,OUTPUT:text,GOLDEN:is_clear,GOLDEN:text\n1,a,yes,b\n", {"1": "b"}),
        ("task,text,gold\n1,a,0\n2,b,1\n", {}),
        ("task,text,gold\n1,a,b\n2,c\n3,d,e\n3,d,f\n", {"1": "b"}),
        ("clip,Ann,Bo,gold\n1,a,b,c\n2,,,d\n", {"1": "c", "2": "d"}),
    ],
)
def test_true_texts_beside_the_answers(write, content, expected):
    assert truths_beside(write(content)) == expected


def test_score_never_compares_a_true_text_with_itself(write, cli):
    path = write("task,transcript,gold\n1,one dog,one cat\n")
    assert cli("score", "awacc", path, path)[1] == "AWAcc 50.00\n"


def test_true_texts_may_use_the_answers_task_column(write):
    assert read_truths(write("file,text\n1,a\n"), "file").to_dict() == {"1": "a"}
    assert read_truths(write("task,text\n1,a\n"), "file").to_dict() == {"1": "a"}


@pytest.mark.parametrize("ending", ["xls", "xlsx", "json"])
def test_text_is_read_whatever_its_ending(write, ending):
    assert rows(write("task,text\n1,a\n", f"answers.{ending}")) == [["1", "a"]]


def test_a_workbooks_formulas_and_escapes_are_what_was_typed(tmp_path):
    WRITERS["xlsx"](pd.DataFrame({"task": [1, 2], "text": ["a_x000D_\nb", "=hello"]}), tmp_path / "a.xlsx")
    assert rows(tmp_path / "a.xlsx") == [["1", "a\r\nb"], ["2", "=hello"]]


@pytest.mark.parametrize("drop", [True, False])
def test_parquet_may_have_an_index_and_columns_of_other_things(tmp_path, drop):
    ANSWERS.assign(audio=b"\xff", tags=[["a"]] * 3).set_index("task", drop=drop).to_parquet(tmp_path / "a.pq")
    assert rows(tmp_path / "a.pq") == ANSWERS.to_numpy().tolist()


def test_a_choice_that_may_have_missed_the_workers_is_told(tmp_path, caplog):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame(columns=["clip", "Ann", "Bo"]).to_excel(book, sheet_name="wide", index=False)
        pd.DataFrame([[1, "a", "b", "c"]], columns=["clip", "transcript", "Ann", "Bo"]).to_excel(book)
    assert rows(tmp_path / "book.xlsx") == [["1", "a"]]
    assert "To read 'wide', save it by itself" in caplog.text
    assert "read one answer a task, from transcript" in caplog.text


TWO_AREAS = [{"id": 1, "data": {}, "annotations": [typed(1, "a"), typed(2, "b", area="notes")]}]


@pytest.mark.parametrize(
    ("name", "content", "flags", "message"),
    [
        (
            "a.csv",
            "task,text\n1,a\n",
            ["--worker-column", "who"],
            "no column 'who'. Give --worker-column one of task, text",
        ),
        ("a.csv", "task,a\n1,a\n", ["--text-column", "a", "--text-column", "said"], "no column 'said'"),
        ("a.json", ANSWERS.to_json(), [], "record 1: task holds a list, an object or bytes"),
        ("a.csv", "task,text\n1," + "a" * 2_000_001, [], "line 2: .*Shorten that text"),
        ("a.csv", "task,who,said\n1,a,b\n1,c,d\n", [], "no text column among task, who, said"),
        ("a.csv", "task,worker,a,a\n1,w,x,y\n", [], "two of its fields have the same name"),
        ("a.tsv", TOLOKA.replace("SUBMITTED", "LOST"), [], "line 5: the status is 'lost'"),
        ("a.csv", "HITId,Answer.taskAnswers\nH1,[{\n", [], "line 2, in Answer.taskAnswers.*not valid JSON"),
        ("a.json", "", [], "the file is empty"),
        ("a.json", "[]", [], "the file is empty"),
        ("a.jsonl", '{"task": 1, "text": "a"}\n{"task": 2,', [], "line 2, column 12: is not valid JSON"),
        ("a.json", "[1]", [], "record 1: is not a JSON object"),
        ("a.json", "[" * 100_000, [], "nested too deeply"),
        ("a.json", '[{"data": {}, "annotations": [{"result": 3}]}]', [], "record 1: annotations.0.result"),
        ("a.json", json.dumps(TWO_AREAS), ["--text-column", "x"], "words and notes. Choose with"),
        ("a.xlsx", "PK, cut short", [], "can't be unpacked"),
        ("a.parquet", "PAR1, cut short", [], "can't be read as Parquet"),
        ("a.xls", b"\xd0\xcf", [], "Save it as CSV or xlsx"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_export_gets_one_message_that_names_it(cli, write, name, content, flags, message):
    status, output, error = cli("aggregate", write(content, name), *flags)
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert pd.Series(error).str.contains(f"{name}.*{message}").item(), error


@given(st.integers(0, 400), st.sampled_from(["", '"', "\t", "\n", "{", "]", "null", "\0"]), st.integers(0, 9))
def test_a_damaged_export_is_read_or_refused_and_never_crashes(tmp_path_factory, at, junk, cut):
    studio = json.dumps([{"id": 1, "data": {"a": "b"}, "annotations": [typed(1, "a"), typed({"id": 2})]}])
    for name, whole in (("damaged.tsv", TOLOKA), ("damaged.json", studio)):
        path, start = tmp_path_factory.getbasetemp() / name, at % len(whole)
        path.write_text(whole[:start] + junk + whole[start + cut :])
        try:
            columns = set(read_answers(path))
        except InputError as error:
            columns = str(error).startswith(str(path)) and {"task", "text"}
        assert columns >= {"task", "text"}


@pytest.mark.parametrize("ending", ["xlsx", "parquet"])
def test_a_table_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch, ending):
    WRITERS[ending](ANSWERS, tmp_path / f"answers.{ending}")
    monkeypatch.setattr(archives, "MOST_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to"):
        read_answers(tmp_path / f"answers.{ending}")


def test_an_archive_that_is_no_workbook_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("a.txt", "")
    with pytest.raises(InputError, match="not a whole workbook"):
        read_answers(tmp_path / "a.xlsx")

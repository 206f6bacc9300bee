"""Corrections, excluded workers and the table of workers."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtext import InputError
from crowdtext.aggregation import Fast
from crowdtext.aggregation.review.corrections import corrected, read_corrections
from crowdtext.aggregation.review.workers import read_excluded, without_workers, worker_table
from crowdtext.formats.answers.fields import by_field
from crowdtext.formats.tables.spreadsheets import format_csv

ANSWERS = pd.DataFrame(
    [
        (task, worker, text, f"{worker}-{task // 3}")
        for task in range(4)
        for worker, text in (("ann", f"Room {task}"), ("bo", f"Room {task}"), ("cy", "no idea"), ("di", ""))
    ],
    columns=["task", "worker", "text", "assignment"],
)


@given(st.lists(st.text("a1 ,;|\t\r\n\"'=-@é😀"), min_size=1, max_size=4))
def test_corrections_are_read_exactly(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "corrections.csv"
    path.write_bytes(format_csv(pd.DataFrame({"task": range(len(texts)), "text": texts})).encode())
    assert read_corrections(path).tolist() == texts


def test_a_correction_may_name_its_field(write):
    ids = by_field(pd.DataFrame({"task": ["7"], "field": "Date"}))["task"]
    assert read_corrections(write("Task,Field,Text\n7,Date,1884\n")).to_dict() == {ids[0]: "1884"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("task,text\n1,go\n1,no\n", "line 3: task '1' already has another"),
        ("task,text\n,go\n", "line 2: the task is empty"),
        ("1,go\n2,no\n", "columns task and text"),
        ("task,text,text\n1,go,no\n", "two columns"),
    ],
)
def test_unclear_corrections_are_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        read_corrections(write(content))


def test_corrected_texts_are_final_and_marked(caplog):
    table = Fast(as_typed=True).fit(ANSWERS).tasks_.reset_index()
    corrections = pd.Series({"2": "No idea!", "0": "Room 0.", "9": "lost"})
    result = corrected(table, corrections, ANSWERS)
    assert result["text"].tolist() == ["Room 0.", "Room 1", "No idea!", "Room 3"]
    assert result["corrected"].tolist() == [True, False, True, False]
    assert result.loc[2, ["confidence", "expected_errors", "answers", "agreeing"]].tolist() == [1, 0, 3, 1]
    assert result["confidence"][1] == table["confidence"][1]
    assert "1 correction(s) for tasks that the answers lack, such as '9'" in caplog.text
    assert corrected(table, corrections)["agreeing"].isna().tolist() == [False, False, True, False]
    assert not corrected(table, corrections[:0], ANSWERS)["corrected"].any()
    with pytest.raises(InputError, match="No correction is for a task"):
        corrected(table, corrections[2:])


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("", set()),
        ("007\n", {"007"}),
        ("\ufeff007\r\n\r\n Smith, J \r\nNA", {"007", "Smith, J", "NA"}),
        ("worker\n007\n'=x\n", {"007", "=x"}),
        ('flag,WorkerId\nempty,"Smith, J"\n', {"Smith, J"}),
    ],
)
def test_excluded_workers_are_a_list_or_a_column(write, content, ids):
    assert read_excluded(write(content)) == ids


def test_leaving_workers_out_keeps_every_task_and_warns_of_unknown_ids(caplog):
    answers = pd.DataFrame({"task": [1, 1, 2, 2], "worker": [7, 8, 7, 9], "text": list("abcd")})
    assert without_workers(answers, {"7", "9", "77"}).to_numpy().tolist() == [[1, "8", "b"], [2, "", ""]]
    assert "gave no answer here: '77'" in caplog.text
    assert "1 task(s) with no answer" in caplog.text
    for table, message in ((answers, "Every worker"), (answers[["task", "text"]], "name no workers")):
        with pytest.raises(InputError, match=message):
            without_workers(table, {"7", "8", "9"})


def test_the_table_says_why_a_worker_is_flagged_and_which_assignments_are_theirs():
    table = worker_table(ANSWERS, Fast(as_typed=True).fit(ANSWERS), pd.Series({0: "room 0"}))
    assert table.drop(columns="reliability").to_numpy().tolist() == [
        ["cy", 4, 0, 0, "under half the usual reliability", "cy-0 cy-1"],
        ["di", 0, 4, 0, "mostly empty answers", "di-0 di-1"],
        ["ann", 4, 0, 100, "", "ann-0 ann-1"],
        ["bo", 4, 0, 100, "", "bo-0 bo-1"],
    ]
    again = worker_table(ANSWERS, Fast().fit(without_workers(ANSWERS, {"cy"})), pd.Series())
    assert again.loc[0, ["worker", "answers", "flag"]].tolist() == ["cy", 4, "excluded"]
    unnamed = ANSWERS[["task", "text"]]
    assert worker_table(unnamed, Fast().fit(unnamed), pd.Series()).empty

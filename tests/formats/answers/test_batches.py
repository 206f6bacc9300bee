"""Several files in one call, gzip, standard input, a task's fields and the user's own columns."""

import gzip
import io

import pandas as pd
import pytest

from crowdtext import InputError
from crowdtext.aggregation import read_answers, read_texts
from crowdtext.formats.answers.batches import read_batches
from crowdtext.formats.answers.columns import Columns
from crowdtext.formats.answers.fields import by_field, joined_fields
from crowdtext.formats.answers.files import read_truths, read_truths_for
from crowdtext.runtime import files

ANSWERS = pd.DataFrame({"task": ["007", "7"], "text": ["one", "NA"], "worker": ["ann", "bo"]})
FIELDS = "task,worker,image,Place,Date\ns1,ann,1.jpg,Ely,1884\ns1,bo,1.jpg,Eli,\n"


def read(*paths, **named):
    return read_batches(paths, Columns(**named), verbatim=True)


def content_of(ending):
    file = io.BytesIO()
    {
        "csv": lambda: ANSWERS.to_csv(file, index=False),
        "jsonl": lambda: ANSWERS.to_json(file, orient="records", lines=True),
        "xlsx": lambda: ANSWERS.to_excel(file, index=False),
        "parquet": lambda: ANSWERS.to_parquet(file),
    }[ending]()
    return file.getvalue()


@pytest.mark.parametrize("ending", ["csv", "jsonl", "xlsx", "parquet"])
def test_any_table_may_be_gzipped_or_piped(write, monkeypatch, ending):
    packed = gzip.compress(content_of(ending))
    for name in (f"a.{ending}.GZ", "a.gz"):
        assert read_answers(write(packed, name)).equals(ANSWERS)
    for piped in (content_of(ending), packed):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped)))
        assert read_answers("-").equals(ANSWERS)


def test_gzip_that_is_cut_short_or_too_large_is_refused(write, monkeypatch):
    packed = gzip.compress(content_of("csv"))
    with pytest.raises(InputError, match=r"a\.csv\.gz: can't be unpacked"):
        read_answers(write(packed[:-9], "a.csv.gz"))
    monkeypatch.setattr(files, "MOST_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_answers(write(packed * 10, "a.csv.gz"))


def test_batches_of_any_shape_are_put_together(write, caplog):
    toloka = write("INPUT:audio\tOUTPUT:text\tGOLDEN:text\na.mp3\tone\tOne\n", "a.tsv")
    mturk = write("HITId,Title,AssignmentId,WorkerId,Input.url,Answer.text\nH1,Listen,A1,W1,b.mp3,two\n")
    export = read(toloka, mturk)
    assert export.answers.to_dict("list") == {
        "task": ["a.mp3", "H1"],
        "text": ["one", "two"],
        "worker": ["", "W1"],
        "assignment": ["", "A1"],
    }
    assert export.truths.to_dict() == {"a.mp3": "One"}
    assert export.task_columns.to_dict("index") == {"H1": {"Input.url": "b.mp3"}}
    assert not caplog.text


def test_a_file_that_is_given_twice_votes_once(write, tmp_path, caplog):
    path = write("task,text\n1,a\n")
    (tmp_path / "link.csv").symlink_to(path)
    assert len(read(path, path, tmp_path / "link.csv").answers) == 1
    assert "link.csv: was given twice" in caplog.text


def batch(*texts, **own):
    return pd.DataFrame({"task": range(len(texts)), "text": texts, **own}).to_csv(index=False)


FIRST = ("the cat sat on the mat", "we sail at dawn", "it rained all week")


def test_shared_ids_with_like_answers_are_pooled_and_told(write, caplog):
    second = batch("The cat sat on a mat", "we sell at dawn", "spam", day="Tue", audio=["a", "b", "c"])
    export = read(write(batch(*FIRST, day="Mon", audio=["a", "b", "c"]), "a.csv"), write(second, "b.csv"))
    assert export.answers["task"].value_counts().tolist() == [2, 2, 2]
    assert export.task_columns.to_dict("list") == {"audio": ["a", "b", "c"]}
    assert "Pooled the answers to 3 such task(s)" in caplog.text


def test_shared_ids_of_other_recordings_are_refused(write):
    other = batch("nobody knew her name", "turn left by the church", "four pounds of flour")
    with pytest.raises(InputError, match=r"b\.csv: shares task ids with .*a\.csv.*--task-column"):
        read(write(batch(*FIRST), "a.csv"), write(other, "b.csv"))
    paths = [write(batch("yes", audio_url=f"{name}.mp3"), f"{name}.csv") for name in "ab"]
    with pytest.raises(InputError, match=r"task '0' has the audio_url 'b\.mp3', and in .* it has 'a\.mp3'"):
        read(*paths)
    assert read(*paths, task="audio_url").answers["task"].tolist() == ["a.mp3", "b.mp3"]


def test_own_columns_are_those_constant_within_each_task(write):
    path = write("task,worker,text,zip,seconds,blank\n1,a,x,02134,3,\n1,b,y,02134,4,\n2,a,z,,5,\n")
    assert read(path).task_columns.to_dict("index") == {"1": {"zip": "02134"}, "2": {"zip": ""}}


@pytest.mark.parametrize(
    "content",
    [FIELDS, "task,worker,field,text\ns1,ann,Place,Ely\ns1,ann,Date,1884\ns1,bo,Place,Eli\ns1,bo,Date,\n"],
)
def test_a_tasks_fields_are_never_pooled(write, content):
    assert read_answers(write(content)).to_dict("list") == {
        "task": ["s1 ▹ Place", "s1 ▹ Date"] * 2,
        "text": ["Ely", "1884", "Eli", ""],
        "worker": ["ann", "ann", "bo", "bo"],
    }


def test_fields_can_be_chosen(write):
    assert read(write(FIELDS), texts=["date", "image"]).answers["field"].tolist() == ["Date", "image"] * 2
    assert "field" not in read(write(FIELDS), texts=["date"]).answers
    assert "field" not in read(write("task,field,text\n1,law,a\n2,art,b\n")).answers


def test_a_platforms_outputs_are_fields(write, caplog):
    header = "INPUT:image,OUTPUT:place,OUTPUT:date,GOLDEN:date,ASSIGNMENT:status\n"
    export = read(write(header + "a,Ely,1884,1885,APPROVED\nb,x,y,,REJECTED\n"))
    assert export.answers["text"].tolist() == ["Ely", "1884", "", ""]
    assert export.truths.to_dict() == {"a ▹ OUTPUT:date": "1885"}
    assert "left out 1 answer(s)" in caplog.text
    read(write("INPUT:image,OUTPUT:text,OUTPUT:date\na,Ely,1884\n"))
    assert "read OUTPUT:text, and not OUTPUT:date" in caplog.text


def test_batches_must_agree_about_having_fields(write):
    shouted = write(FIELDS.replace("s1", "s2").replace("Date", "DATE"), "b.csv")
    assert set(read(write(FIELDS), shouted).answers["field"]) == {"Place", "Date"}
    with pytest.raises(InputError, match=r"has several fields a task, and .* has one"):
        read(write(FIELDS), write("task,text\n1,a\n", "b.csv"))


def test_merged_fields_become_one_row():
    answers = pd.DataFrame({"task": "s1", "field": ["text", "Date", "Note"], "text": ["Ely", "1884", ""]})
    scores = {"confidence": [0.5, 0.8, 0], "expected_errors": [1, 0.25, 0], "answers": [3, 2, 0]}
    merged = by_field(answers).assign(**scores, agreeing=[2, 1, 0]).sort_values("task")
    assert joined_fields(merged, answers).to_numpy().tolist() == [
        ["s1", "Ely | 1884", 0.4, 1.25, 3, 1, "Ely", "1884", ""]
    ]
    assert list(joined_fields(merged, answers))[6:] == ["text (field)", "Date", "Note"]
    assert by_field(ANSWERS) is joined_fields(ANSWERS) is ANSWERS


@pytest.mark.parametrize("truths", ["task,date,Place\ns1,1885,\n", "task,text\ns1 ▹ Date,1885\n"])
def test_true_texts_of_fields(write, truths):
    answers = read(write(FIELDS)).answers
    assert read_truths_for(answers, write(truths, "truths.csv")).to_dict() == {"s1 ▹ Date": "1885"}


def test_true_texts_that_match_no_task_are_counted(write, caplog):
    assert read_truths_for(ANSWERS, write("task,text\n7,a\n07,b\n")).to_dict() == {"7": "a"}
    assert "left out 1 of 2 true text(s), which match no task, such as '07'" in caplog.text


def test_true_texts_may_be_in_a_recognisers_format(write):
    path = write("good day (spk_1)\nmore, please (spk_2)\n", "truth.trn")
    expected = {"spk_1": "good day", "spk_2": "more, please"}
    assert read_texts(path).to_dict() == read_truths(path, "clip").to_dict() == expected
    manifest = write('{"audio_filepath": "a.wav", "pred_text": "cap", "text": "cat"}', "nemo.json")
    assert (read_texts(manifest).item(), read_truths(manifest).item()) == ("cap", "cat")

"""Exports whose columns mean something only to their tool: Zooniverse, Label Studio's tables and Prodigy."""

import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdtext import InputError
from crowdtext.aggregation import read_answers
from crowdtext.formats.answers.batches import read_batches
from crowdtext.formats.answers.columns import Columns
from crowdtext.formats.answers.files import read_truths


def rows(path, **columns):
    return read_answers(path, **columns).to_numpy().tolist()


def export(path):
    return read_batches([path], Columns(), verbatim=True)


def as_csv(records):
    cells = pd.DataFrame(records).map(
        lambda cell: json.dumps(cell) if isinstance(cell, list | dict) else cell
    )
    return cells.to_csv(index=False)


def step(key, label, value):
    return {"task": key, "task_label": label, "value": value}


def classification(*steps, user="u1", subject=501, **more):
    return {"user_name": user, "workflow_id": 9, "annotations": list(steps), "subject_ids": subject} | more


def test_zooniverse_gives_subjects_their_own_columns_and_gold_answers(write):
    uploaded = {"501": {"retired": {"id": 1}, "Filename": "a.jpg"}}
    records = [
        classification(step("T0", "Place", text), user=user, gold_standard=gold, subject_data=uploaded)
        for text, user, gold in [("Mill Creek", "u1", "true"), ("Mill Creak", "u2", "")]
    ]
    path = write(as_csv(records))
    expected = [["501", "Mill Creek", "u1"], ["501", "Mill Creak", "u2"]]
    assert rows(path) == rows(path, task_column="subject_ids", text_column="annotations") == expected
    assert export(path).truths.to_dict() == {"501": "Mill Creek"}
    assert export(path).task_columns.to_dict("index") == {"501": {"Filename": "a.jpg"}}


def test_zooniverses_kinds_of_task(write, caplog):
    marks = [{"y1": y, "x1": 0, "details": [{"value": text}]} for y, text in [(90, "below"), (10, "above")]]
    steps = [
        step("T0", None, [step("T1", "Name", "Hale"), step("T2", "Name", "Ann")]),
        step("T3", "State", [{"select_label": "State", "option": True, "value": "f3a", "label": "Ohio"}]),
        step("T4", "Lines", marks),
        step("T5", "County", [{"select_label": "County", "option": True, "value": "9c1"}]),
        step("T6", "Boxes", [{"y": 50, "details": [{"task": "T6.0.0"}]}, {"y": 5, "details": []}]),
        {"task": "T6.0.0", "value": "second", "markIndex": 0},
        {"task": "T6.0.0", "value": "first", "markIndex": 1},
    ]
    path = write(as_csv([classification(*steps)]))
    assert export(path).answers.set_index("field")["text"].to_dict() == {
        "Name T1": "Hale",
        "Name T2": "Ann",
        "State": "Ohio",
        "Lines": "above\nbelow",
        "T6.0.0": "first\nsecond",
    }
    assert "left out what is not text in Boxes, County" in caplog.text
    assert rows(path, text_column="state") == rows(path, text_column="T3") == [["501", "Ohio", "u1"]]
    with pytest.raises(InputError, match=r"no field 'city'. Give --text-column one of Name T1"):
        rows(path, text_column="City")


def test_a_subject_with_no_annotation_stays(write):
    path = write(as_csv([classification(step("T0", "Place", "Ely")), classification(subject=502)]))
    assert rows(path) == [["501", "Ely", "u1"], ["502", "", ""]]


EXTRACTS = "user_name,workflow_id,task,subject_id,data.text\nu1,9,T0,501,Ely\nu1,9,T0,502,Rye\nu1,9,T7,501,\n"


def test_extracts_have_a_task_for_each_subject_and_field(write):
    assert rows(write(EXTRACTS)) == [["501", "Ely", "u1"], ["502", "Rye", "u1"]]
    path = write(EXTRACTS + "u1,9,T1,501,1884\n")
    for named in ({}, {"task_column": "subject_id", "text_column": "data.text"}):
        assert read_answers(path, **named)["task"].tolist() == ["501 ▹ T0", "502 ▹ T0", "501 ▹ T1"]
    assert read_answers(write(EXTRACTS + "u2,8,T0,501,Hale\n"))["task"].iloc[-1] == "501 ▹ 8/T0"


def annotations(*texts, control="transcription", **more):
    own = {"id": 1, "audio": "a.wav", **more}
    return [own | {"annotation_id": at, "annotator": at, control: text} for at, text in enumerate(texts)]


@pytest.mark.parametrize("control", ["transcription", "answer"])
@pytest.mark.parametrize("named", [{}, {"task_column": "id"}])
def test_a_draft_among_label_studios_columns_is_no_answer(write, control, named):
    path = write(as_csv(annotations("cat", "cap", control=control, text="draft")))
    assert rows(path, **named) == [["1", "cat", "0"], ["1", "cap", "1"]]
    assert export(path).task_columns.to_dict("index") == {"1": {"audio": "a.wav", "text": "draft"}}


@pytest.mark.parametrize("records", [annotations("cat", "cat"), annotations("cat", "cap", control="heard")])
def test_a_draft_that_cannot_be_told_from_the_answers_is_refused(write, records):
    with pytest.raises(InputError, match=r"could each be what annotators typed. Choose with --text-column"):
        rows(write(as_csv([record | {"text": "draft"} for record in records])))


@pytest.mark.parametrize(("name", "written"), [("a.csv", as_csv), ("a.json", json.dumps)])
@pytest.mark.parametrize(
    ("cell", "more"),
    [
        ({"text": ["one", "two"]}, {}),
        (["one", "two"], {}),
        ([{"start": 10, "text": ["two"]}, {"start": 9.5, "text": ["one"]}], {}),
        (["two", "one"], {"labels": [{"start": 10, "labels": ["A"]}, {"start": 9.5, "labels": ["B"]}]}),
    ],
)
def test_json_in_label_studios_cells_is_lines(write, name, written, cell, more):
    path = write(written(annotations(cell, "[noise] 1", **more)), name)
    assert export(path).answers["text"].tolist() == ["one\ntwo", "[noise] 1"]
    assert read_answers(path)["text"][0] == "one two"


@pytest.mark.parametrize("records", [annotations('{"text": ["cut'), [{"task": 1, "text": ["a"]}]])
def test_json_that_is_read_as_words_is_told(write, caplog, records):
    rows(write(as_csv(records)))
    assert "read as words" in caplog.text


def test_a_task_column_beside_row_numbers_names_the_tasks(write):
    path = write("id,task,annotation_id,annotator,text\n1,a,1,ann,cat\n2,a,2,bo,cap\n")
    assert read_answers(path)["task"].tolist() == ["a", "a"]


def test_label_studios_ground_truth_is_the_true_text(write):
    def annotation(text, is_true):
        return {"ground_truth": is_true, "result": [{"type": "textarea", "value": {"text": [text]}}]}

    task = {
        "id": 1,
        "data": {"audio": "a.wav"},
        "annotations": [annotation("a", False), annotation("b", True)],
    }
    path = write(json.dumps([task]), "project.json")
    assert export(path).truths.to_dict() == read_truths(path).to_dict() == {"1": "b"}
    assert export(path).task_columns.to_dict("index") == {"1": {"audio": "a.wav"}}


def prodigy(*changes):
    usual = {"audio": "a.wav", "text": "a", "meta": {}, "_input_hash": 11, "answer": "accept"}
    return "\n".join(json.dumps(usual | {"_session_id": "s"} | change) for change in changes)


def test_prodigy_takes_accepted_transcripts(write, caplog):
    content = prodigy(
        {"transcript": "cat", "_annotator_id": "ann"},
        {"transcript": "cap", "_annotator_id": None},
        {"transcript": "zzz", "answer": "reject"},
        {"audio": "b.wav", "_input_hash": 12, "answer": "ignore"},
    )
    expected = [["a.wav", "cat", "ann"], ["a.wav", "cap", "s"], ["b.wav", "", ""]]
    assert rows(write(content, "a.jsonl")) == expected
    assert "1 rejected, 1 skipped" in caplog.text


@pytest.mark.parametrize("audio", ["a.wav", "data:audio/x-wav;base64,AAAA"])
def test_prodigys_hash_names_tasks_that_no_path_does(write, audio):
    content = prodigy(*({"audio": audio, "_input_hash": key, "transcript": "cat"} for key in (1, 2)))
    assert read_answers(write(content, "a.jsonl"))["task"].tolist() == ["1", "2"]


def test_prodigys_text_is_never_taken_for_the_transcript(write):
    path = write(prodigy({"heard": "cat"}), "a.jsonl")
    with pytest.raises(InputError, match=r"no text column.*--text-column"):
        rows(path)
    assert rows(path, text_column="heard") == [["a.wav", "cat", "s"]]


KEYS = st.sampled_from(["task", "value", "details", "label", "text", "start", "y", "markIndex"])
ANY_JSON = st.recursive(
    st.sampled_from([None, True, 0, "", "T0"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=40)
@given(ANY_JSON)
def test_any_json_in_a_cell_is_read_or_refused(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "any_json.csv"
    for records in ([classification(step("T0", "A", value))], annotations([value], labels=[value])):
        path.write_text(as_csv(records))
        try:
            texts = read_answers(path)["text"].tolist()
        except InputError as error:
            texts = [str(error)]
        assert all(isinstance(text, str) for text in texts)

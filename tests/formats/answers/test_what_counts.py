"""Which rows of an export are answers, which of them are blanks, and which is a worker's last."""

import json

import pandas as pd
import pytest

from crowdtext import InputError
from crowdtext.aggregation import read_answers
from crowdtext.emphasis import read_highlights
from crowdtext.formats.answers.batches import read_batches
from crowdtext.formats.answers.columns import Columns


def rows(path, **columns):
    return read_answers(path, **columns).to_numpy().tolist()


def pooled(*paths):
    return read_batches(paths, Columns(), verbatim=True).answers.to_numpy().tolist()


def as_csv(records):
    cells = pd.DataFrame(records).map(lambda cell: json.dumps(cell) if isinstance(cell, list) else cell)
    return cells.to_csv(index=False)


def typed(author, **more):
    texts = more.pop("texts", {"words": f"by {author}"})
    result = [{"type": "textarea", "from_name": area, "value": {"text": [texts[area]]}} for area in texts]
    return {"completed_by": author, "result": result, **more}


def marked(author, start, end, **more):
    value = {"start": start, "end": end, "labels": ["E"]}
    return {"completed_by": author, "result": [{"type": "labels", "to_name": "text", "value": value}], **more}


def studio(*annotations, **data):
    return json.dumps([{"id": 1, "data": data, "annotations": annotations}])


EARLY, LATE = "2024-03-01T09:00:00.5Z", "2024-03-02T08:00:00Z"
NO, YES = {"accepted": False}, {"accepted": True}


@pytest.mark.parametrize(
    ("history", "reason"),
    [
        ({"last_action": "rejected"}, "rejected"),
        ({"reviews": [NO]}, "rejected"),
        ({"reviews": [YES, NO], "last_action": "submitted"}, "rejected"),
        ({"reviews": [NO | {"created_at": LATE}, YES | {"created_at": EARLY}]}, "rejected"),
        ({"last_action": "skipped"}, "cancelled"),
        ({"was_cancelled": True}, "cancelled"),
        ({"reviews": [NO, YES]}, None),
        ({"reviews": [NO], "last_action": "updated"}, None),
        ({"reviews": [NO], "last_action": "fixed_and_accepted"}, None),
        ({"reviews": [{"accepted": None}], "last_action": None}, None),
    ],
)
def test_the_last_review_decides_in_every_label_studio_export(write, caplog, history, reason):
    flat = [{"id": 1, "annotation_id": at, "annotator": at} for at in (1, 2)]
    flat[1] |= history
    texts = [row | {"transcription": f"by {row['annotator']}"} for row in flat]
    spans = [row | {"text": "go on", "label": [{"start": 0, "end": 2, "labels": ["E"]}]} for row in flat]
    expected = ["1"] if reason else ["1", "2"]
    for content in (studio(typed(1), typed(2, **history)), json.dumps(texts), as_csv(texts)):
        assert read_answers(write(content, "a.json"))["worker"].tolist() == expected
    for content in (studio(marked(1, 0, 2), marked(2, 3, 5, **history), text="go on"), json.dumps(spans)):
        assert list(read_highlights(write(content, "a.json"))["annotators"][0]) == expected
    assert caplog.text.count(f"left out 1 answer(s): 1 {reason}") == (5 if reason else 0)


def test_label_studio_stores_nothing_for_a_text_area_left_blank(write):
    annotations = [
        typed(1, texts={"name": "Hale", "note": "torn"}),
        typed(2, texts={"name": "Hale"}),
        typed(3, texts={}),
        typed(4, texts={}, skipped=True),
        typed(5, texts={"other": "spam"}, last_action="rejected"),
    ]
    answers = read_answers(write(studio(*annotations), "a.json"))
    assert answers["text"].tolist() == ["Hale", "torn", "Hale", "", "", ""]
    assert answers["worker"].tolist() == list("112233")


@pytest.mark.parametrize(
    "content",
    [
        "HITId,WorkerId,Answer.heard\n1,a,go\n1,b,{}\n",
        'HITId,WorkerId,Answer.taskAnswers\n1,a,"[{""heard"": ""go""}]"\n1,b,[{}]\n',
        "HITId,WorkerId,AssignmentStatus,Answer.text,Approve,Reject\n"
        "1,a,Submitted,go,x,\n1,b,Submitted,{}\n1,c,Submitted,{},,No effort\n",
        "task,worker,text,status\n1,a,go,done\n1,b,,done\n1,c,,Skipped\n1,d,spam,rejected\n",
        "INPUT:a,OUTPUT:text,ASSIGNMENT:worker_id,ASSIGNMENT:status\n1,go,a,APPROVED\n1,,b,APPROVED\n1,,c,EXPIRED\n",
        "id,annotation_id,annotator,transcription\n1,1,a,go\n1,2,b,\n1,,,\n",
        "_input_hash,_annotator_id,transcript,answer\n1,a,go,accept\n1,b,,accept\n1,c,,ignore\n",
        "subject_id,task,user_name,data.text,data.gold_standard\n1,T0,a,go,False\n1,T0,b,,False\n1,T0,c,,\n",
        "subject_id,task,user_name,line\n1,T0,a,go\n1,T0,b,\n",
        "subject_ids,user_name,created_at,line\n1,a,2024-01-01,go\n1,b,2024-01-02,\n",
        "subject_id,user_name,workflow_id,line\n1,a,5,go\n1,b,5,\n1,c,6,\n",
    ],
)
def test_a_blank_is_a_row_and_work_never_done_is_none(write, content):
    assert rows(write(content)) == [["1", "go", "a"], ["1", "", "b"]]


def test_braces_and_a_documents_status_mean_nothing_in_a_plain_table(write):
    path = write("task,worker,text,status\n1,a,{},rejected\n2,a,go,approved\n")
    assert read_answers(path)["text"].tolist() == ["{}", "go"]


def test_a_task_that_one_batch_left_unanswered_gains_no_blank(write):
    header = "task,worker,text,assignment_status\n"
    first = write(header + "1,a,spam,rejected\n2,a,,skipped\n", "a.csv")
    second = write(header + "1,b,go,approved\n2,b,,skipped\n", "b.csv")
    assert pooled(first, second) == [["2", "", ""], ["1", "go", "b"]]


def classification(user, *steps, version="1.1", **more):
    annotations = [dict(zip(("task", "task_label", "value"), each, strict=True)) for each in steps]
    own = {"workflow_id": 5, "workflow_version": version, "annotations": annotations, "subject_ids": 1}
    return {"user_name": user} | own | more


def test_zooniverse_has_blanks_only_for_questions_that_were_shown(write):
    box = {"x": 1, "y": 1, "details": []}
    first = classification("a", ("T0", "Note", "torn"), ("T1", "Boxes", [box]))
    first["annotations"].append({"task": "T1.0.0", "value": "Ely", "markIndex": 0})
    records = [first, classification("b", ("T0", "Note", ""), ("T1", "Boxes", [])), classification("c")]
    assert rows(write(as_csv(records))) == [
        ["1 ▹ Note", "torn", "a"],
        ["1 ▹ T1.0.0", "Ely", "a"],
        ["1 ▹ Note", "", "b"],
        ["1 ▹ T1.0.0", "", "b"],
    ]


@pytest.mark.parametrize("label", ["Place.", "Where was it found?", ""])
def test_a_reworded_question_stays_one_field(write, label):
    new = classification("b", ("T0", label, "Mill Creak"), ("T1", "Year", "1884"), version="1.10")
    old = classification("a", ("T0", "Place", "Mill Creek"), ("T1", "Year", "1884"), version="1.9")
    path = write(as_csv([new, old]))
    assert read_answers(path)["task"].tolist() == ["1 ▹ Place", "1 ▹ Year"] * 2
    for name in ("T0", "place", label or "T0"):
        assert read_answers(path, text_column=name)["text"].tolist() == ["Mill Creak", "Mill Creek"]
    batches = pooled(write(as_csv([new]), "new.csv"), write(as_csv([old]), "old.csv"))
    assert [row[-1] for row in batches] == ["Place", "Year"] * 2


@pytest.mark.parametrize(
    ("steps", "more", "fields"),
    [
        ([("T0", "Year", "1884"), ("T1", "Place", "Ely")], {}, ["Year", "Place"]),
        ([("T0", "Collector", "A. Reed")], {}, ["Collector"]),
        ([("T0", "County", "Ely")], {"workflow_id": 6}, ["County"]),
    ],
)
def test_another_question_under_the_same_key_is_another_field(write, steps, more, fields):
    old = classification("a", ("T0", "Place", "Ely"), ("T1", "Year", "1884"))
    path = write(as_csv([old, classification("b", *steps, version="2.1", **more)]))
    assert [row[-1] for row in pooled(path)] == ["Place", "Year", *fields]


def test_a_flat_tables_workflows_may_ask_different_things(write):
    path = write("subject_id,user_name,workflow_id,value\n1,a,5,Hale\n1,a,6,1884\n")
    assert read_answers(path)["task"].tolist() == ["1 ▹ 5/value", "1 ▹ 6/value"]


def reviews(**columns):
    shown = {"task": list("111222"), "worker": list("abcabc"), "text": ["It broke"] * 3 + ["It works"] * 3}
    return pd.DataFrame(shown | {name: list(cells) for name, cells in columns.items()}).to_csv(index=False)


@pytest.mark.parametrize("name", ["label", "answer", "verdict", "stars"])
def test_a_text_that_everyone_was_shown_is_not_merged(write, name):
    path = write(reviews(**{name: "112455"}))
    with pytest.raises(InputError, match=f"text is the same .* --text-column '{name}'"):
        rows(path)
    assert read_answers(path, text_column=name)["text"].tolist() == list("112455")
    assert read_answers(path, text_column="text")["text"][0] == "It broke"


def test_workers_may_simply_agree(write):
    assert len(rows(write(reviews(work_time="123456", row_id="123456", team="xyzxyz", topic="pppqqq")))) == 6


@pytest.mark.parametrize(
    ("columns", "late", "early"),
    [
        (
            "HITId,WorkerId,Answer.text,SubmitTime",
            "Sun Nov 03 01:10:00 PST 2024",
            "Sun Nov 03 01:50:00 PDT 2024",
        ),
        ("INPUT:a,ASSIGNMENT:worker_id,OUTPUT:text,ASSIGNMENT:submitted", LATE[:-1], EARLY[:-1]),
        ("id,annotator,transcription,updated_at,lead_time", f"{LATE},3", f"{EARLY},4"),
        ("_input_hash,_annotator_id,transcript,_timestamp,answer", "1700000001,accept", "999999999,accept"),
        ("subject_id,user_name,line,created_at", "2024-03-02 08:00:00 UTC", "2024-03-01 09:00:00 UTC"),
        ("task,worker,text,submitted_at", "2024-03-01T09:00+00:00", "2024-03-01T10:00+02:00"),
        ("task,worker,text,timestamp", "3/13/2024 1:05 PM", "3/13/2024 9:05 AM"),
        ("task,worker,text,submitted_at", "45384.41", "45356.375"),
        ("task,worker,text,date", "01/04/2024", "13/03/2024"),
        ("task,worker,text,date", "01.04.2024", "02.03.2024"),
    ],
)
def test_a_workers_answers_come_in_order_of_time(write, columns, late, early):
    lines = [f"1,a,then,{late}", f"1,b,other,{early}", f"1,a,first,{early}"]
    for order in (lines, lines[::-1]):
        assert read_answers(write("\n".join([columns, *order])))["text"].tolist() == [
            "first",
            "other",
            "then",
        ]
    paths = [write(f"{columns}\n{lines[at]}", f"{at}.csv") for at in (0, 2)]
    assert [row[1] for row in pooled(*paths)] == ["first", "then"]


def test_json_exports_come_in_order_of_time(write):
    times = {"then": LATE, "first": EARLY}
    annotations = [typed(1, texts={"words": text}, created_at=time) for text, time in times.items()]
    records = [classification("a", ("T0", "", text), created_at=time) for text, time in times.items()]
    for path in (write(studio(*annotations), "a.json"), write(as_csv(records))):
        assert read_answers(path)["text"].tolist() == ["first", "then"]


def test_an_annotators_later_highlights_count(write):
    annotations = marked(1, 3, 5, created_at=LATE), marked(1, 0, 2, created_at=EARLY)
    row = {"text": "go on", "answer": "accept", "_annotator_id": "a"}
    prodigy = [
        row | {"spans": [{"start": at, "end": at + 2}], "_timestamp": 1700000000 + at} for at in (3, 0)
    ]
    for content in (studio(*annotations, text="go on"), json.dumps(prodigy)):
        assert read_highlights(write(content, "a.json"))["tags"].tolist() == ["O", "B"]


@pytest.mark.parametrize(
    ("times", "expected", "is_told"),
    [
        (["2024-03-02", "2024-03-02", "2024-03-01"], "yxz", False),
        (["2024-03-02", "2024-03-02", "2024-03-03"], "xyz", False),
        (["45000", "35000", "9"], "xyz", False),
        (["2024-03-02", "", "2024-03-03"], "xyz", False),
        (["01/04/2024", "02/03/2024", "05/05/2024"], "xyz", True),
    ],
)
def test_times_that_do_not_tell_follow_the_file(write, caplog, times, expected, is_told):
    table = pd.DataFrame({"task": [1, 1, 2], "worker": "a", "text": list("xyz"), "time": times})
    assert "".join(read_answers(write(table.to_csv(index=False)))["text"]) == expected
    assert ("Write the dates year first" in caplog.text) == is_told


@pytest.mark.parametrize("corrupted", ["textaera", "text", "label", "choices", "", None, 7])
def test_a_result_whose_type_is_corrupted_is_refused(write, corrupted):
    for read, good, bad in [
        (read_answers, typed("ann"), typed("bob")),
        (read_highlights, marked("ann", 0, 3), marked("bob", 4, 8)),
    ]:
        bad["result"][0]["type"] = corrupted
        with pytest.raises(InputError, match="record 1: a result has the type"):
            read(write(studio(good, bad, text="big sale"), "bad.json"))
        cancelled = write(studio(good, bad | {"was_cancelled": True}, text="big sale"), "cancelled.json")
        assert read(cancelled).equals(read(write(studio(good, text="big sale"), "good.json")))


@pytest.mark.parametrize(
    "other",
    [
        {"type": "choices", "value": {"choices": ["Noisy"]}},
        {
            "type": "choices",
            "value": {"start": 0, "end": 3, "text": "big", "labels": ["E"], "choices": ["A"]},
        },
        {"type": "rectangle", "value": {"x": 1, "y": 1, "width": 5, "height": 5}},
        {"type": "videorectangle", "value": {"sequence": [], "labels": ["Car"]}},
        {"type": "relation", "from_id": "a", "to_id": "b", "labels": ["Of"]},
    ],
)
def test_other_controls_results_are_passed_over(write, other):
    words, span = typed("ann"), marked("ann", 0, 3)
    words["result"].append(other)
    span["result"].append(other)
    assert rows(write(studio(words), "words.json")) == [["1", "by ann", "ann"]]
    assert read_highlights(write(studio(span, text="big sale"), "span.json"))["tags"].tolist() == ["B", "O"]

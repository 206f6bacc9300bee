"""`merge` and `report` on marked spans and on labels."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from crowdtext import InputError, merge

TEXT = "😀 Ann Lee left Rome."
ANN, ROME = (2, 9, "PER"), (15, 19, "LOC")
ANSWERS = {
    "a": [ANN, ROME],
    "b": [ANN, ROME],
    "c": [(2, 9, "LOC"), (15, 19, "PER")],
    "d": [ANN],
    "e": [ANN, ROME],
}


def values(spans):
    return [
        {"start": start, "end": end, "text": TEXT[start:end], "labels": [label]}
        for start, end, label in spans
    ]


def studio(answers, tasks=1):
    annotations = [
        {
            "completed_by": name,
            "result": [{"type": "labels", "to_name": "text", "value": each} for each in values(own)],
        }
        for name, own in answers.items()
    ]
    return [{"id": at + 1, "data": {"text": TEXT}, "annotations": annotations} for at in range(tasks)]


def doccano():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, own in ANSWERS.items():
            archive.writestr(f"{name}.jsonl", json.dumps({"id": 1, "text": TEXT, "label": own}))
    return content.getvalue()


def prodigy(name, spans):
    refused = {"start": 10, "end": 14, "label": "VERB", "answer": "reject"}
    own = [refused, *(dict(zip(("start", "end", "label"), span, strict=True)) for span in spans)]
    return {"text": TEXT, "spans": own, "answer": "accept", "_input_hash": 1, "_annotator_id": name}


EXPORTS = {
    "studio.json": json.dumps(studio(ANSWERS)),
    "min.json": json.dumps(
        [
            {"id": 1, "annotation_id": name, "annotator": name, "text": TEXT, "label": values(own)}
            for name, own in ANSWERS.items()
        ]
    ),
    "doccano.zip": doccano(),
    "prodigy.jsonl": "\n".join(json.dumps(prodigy(*each)) for each in ANSWERS.items()),
}


def spans_in(line):
    return [(span["start"], span["end"], span["label"]) for span in line["spans"]]


@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_gives_the_same_spans(cli, write, name):
    path = write(EXPORTS[name], name)
    line = json.loads(cli("merge", path)[1])
    assert (line["task"], line["text"], spans_in(line), line["answers"]) == ("1", TEXT, [ANN, ROME], 5)
    assert merge(path).to_dict("records") == [line]


def test_semevals_own_words_are_kept(cli, write, tmp_path):
    path = write("S_1_0\tU.S.\tB|B|O\nS_1_1\twins!\tB|B|B\n", "a.tsv")
    cli("merge", path, "-o", tmp_path / "out.conll")
    assert (tmp_path / "out.conll").read_text() == "U.S. B-emphasis\nwins! B-emphasis\n\n"


def test_one_file_an_annotator_is_pooled(write):
    paths = [
        write(json.dumps({"id": 1, "text": TEXT, "label": own}), f"{name}.jsonl")
        for name, own in ANSWERS.items()
    ]
    assert spans_in(merge(paths).iloc[0]) == [ANN, ROME]


def test_marking_nothing_is_a_vote_and_an_untouched_text_keeps_its_line(cli, write):
    tasks = [*studio({"a": [ROME], "b": [], "c": []}), {"id": 2, "data": {"text": "New"}, "annotations": []}]
    table = merge(write(json.dumps(tasks), "a.json"))
    assert table[["task", "spans", "answers"]].to_numpy().tolist() == [["1", [], 3], ["2", [], 0]]


def test_conll_and_tables(cli, write, tmp_path):
    path = write(EXPORTS["studio.json"], "a.json")
    for name in ("out.conll", "out.csv"):
        assert cli("merge", path, "-o", tmp_path / name)[0] == 0
    assert (tmp_path / "out.conll").read_text() == "😀 O\nAnn B-PER\nLee I-PER\nleft O\nRome B-LOC\n. O\n\n"
    assert pd.read_csv(tmp_path / "out.csv")["span"].tolist() == ["Ann Lee", "Rome"]


def test_conll_refuses_a_consensus_that_overlaps(cli, write, tmp_path):
    path = write(json.dumps(studio(dict.fromkeys("ab", (ANN, (6, 9, "FAMILY"))))), "a.json")
    status, _, error = cli("merge", path, "-o", tmp_path / "out.conll")
    assert (status, "overlap at 'Lee'. Write .jsonl." in error) == (2, True)


def test_annotators_are_judged_by_their_labels_too(cli, write, tmp_path):
    path = write(json.dumps(studio(ANSWERS, tasks=3)), "a.json")
    cli("merge", path, "--workers", tmp_path / "workers.csv", "--exclude", write("e", "out.txt"))
    workers = pd.read_csv(tmp_path / "workers.csv", index_col="worker")
    scores = workers[["reliability", "precision", "recall", "right_labels"]]
    assert scores.loc[["c", "d", "a"]].to_numpy().tolist() == [
        [0, 0, 0, 0],
        [0.6667, 1, 0.5, 1],
        [1, 1, 1, 1],
    ]
    assert workers["flag"].dropna().to_dict() == {"c": "under half the usual reliability", "e": "excluded"}
    page = cli("report", path)[1]
    assert page.index('<td class="text">c</td>') < page.index('<td class="text">d</td>')


@pytest.mark.parametrize("flags", [["--method", "best"], ["--task-column", "id"], ["-o", "out.srt"]])
def test_what_is_for_transcriptions_is_refused(cli, write, flags):
    status, _, error = cli("merge", write(EXPORTS["studio.json"], "a.json"), *flags)
    assert (status, flags[0] in error or "out.srt" in error) == (2, True)


VOTES = {
    1: ["+", "-", "+"],
    2: ["A", "A-", "A-"],
    3: ["a", "A", "a"],
    4: ["1.0", "1", "1.0"],
    5: ["None"] * 3,
}
WINNERS = ["+", "A-", "a", "1.0", "None"]
ROWS = [
    (task, worker, label) for task, own in VOTES.items() for worker, label in zip("xyz", own, strict=True)
]


def choices(name, *labels):
    return {"type": "choices", "from_name": name, "value": {"choices": labels}}


def studio_choices(results):
    return json.dumps(
        [
            {
                "id": task,
                "data": {"text": f"item {task}"},
                "annotations": [
                    {"completed_by": at, "result": results(label)} for at, label in enumerate(own)
                ],
            }
            for task, own in VOTES.items()
        ]
    )


@pytest.mark.parametrize(
    ("header", "row", "flags"),
    [
        ("task,worker,label", "{0},{1},{2}", []),
        ("task,label", "{0},{2}", []),
        ("task,worker,text,label,seconds", "{0},{1},item {0},{2},{0}{1}", []),
        ("task,worker,text,grade", "{0},{1},item {0},{2}", ["--label-column", "grade"]),
        ("HITId,WorkerId,Input.text,Answer.category.label", "{0},{1},item {0},{2}", []),
        ("INPUT:text,OUTPUT:label,ASSIGNMENT:worker_id", "{0},{2},{1}", []),
        ("id,annotation_id,annotator,text,sentiment", "{0},{0}{1},{1},item {0},{2}", []),
        (None, None, []),
    ],
)
def test_labels_come_back_exactly_as_named(cli, write, tmp_path, header, row, flags):
    if header:
        path = write("\n".join([header, *(row.format(*each) for each in ROWS)]))
    else:
        path = write(studio_choices(lambda label: [choices("grade", label)]), "a.json")
    assert cli("merge", path, "-o", tmp_path / "out.jsonl", *flags)[0] == 0
    lines = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert [(line["label"], line["agreeing"]) for line in lines] == list(
        zip(WINNERS, [2, 2, 2, 2, 3], strict=True)
    )


def test_one_edited_text_leaves_a_table_of_labels_one(write):
    answers = pd.DataFrame(ROWS, columns=["task", "worker", "label"]).assign(text=["edited", *["item"] * 14])
    for given in (answers, write(answers.to_csv(index=False))):
        assert merge(given)["label"].tolist() == WINNERS


def test_several_questions_and_several_ticks(write):
    path = write(
        studio_choices(lambda label: [choices("grade", label), choices("topic", "b", "a")]), "a.json"
    )
    table = merge(path)
    assert (table["grade"].tolist(), set(table["topic"])) == (WINNERS, {"a | b"})


def test_a_table_in_python_keeps_its_objects():
    answers = pd.DataFrame({"task": [7, 7, 7, 10, 10], "worker": list("abcab"), "label": [0, 1, 0, 2, 2]})
    assert merge(answers)[["task", "label"]].to_numpy().tolist() == [[7, 0], [10, 2]]
    with pytest.raises(InputError, match="These are labels, and --corrections"):
        merge(answers, corrections={7: "1"})


@pytest.mark.parametrize("rows", ["1,a,go on,x\n1,b,go in,y\n1,c,go on,y", "1,a,go on,x\n1,b,go on,x"])
def test_a_label_beside_transcriptions_is_not_the_answer(write, rows):
    assert merge(write(f"task,worker,text,label\n{rows}"))["text"].tolist() == ["go on"]


def test_reliable_workers_weigh_more_and_guessers_are_flagged(cli, write, tmp_path):
    rng = np.random.default_rng(0)
    true = rng.integers(3, size=300)
    own = [
        np.where(rng.random(300) < skill, true, rng.integers(3, size=300)) for skill in (0.9, 0.9, 0.9, 0, 0)
    ]
    answers = (
        pd.DataFrame(own).reset_index(names="worker").melt("worker", var_name="task", value_name="label")
    )
    ours, majority = ((merge(answers, method)["label"] == true).mean() for method in ("fast", "vote"))
    assert ours > max(majority, 0.96)
    path = write(answers.to_csv(index=False))
    cli("merge", path, "--workers", tmp_path / "workers.csv")
    assert set(pd.read_csv(tmp_path / "workers.csv").dropna(subset="flag")["worker"]) == {3, 4}
    assert cli("report", path)[1].count('<tr class="spammer">') == 2

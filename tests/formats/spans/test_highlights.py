"""Marked spans in the shapes that annotation tools export."""

import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtext import InputError
from crowdtext.emphasis import read_highlights, read_semeval
from crowdtext.formats.spans.files import holds_highlights
from crowdtext.formats.tables import archives
from crowdtext.sample import FOLDER

TEXT = "Don't ever stop learning!"
MARKS = {"ann": [(6, 15)], "bo": [(11, 15), (16, 24)]}
TAGGED = {"Do": "O|O", "n't": "O|O", "ever": "B|O", "stop": "I|B", "learning": "O|B", "!": "O|O"}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def studio_task(text, marks, quoted=None):
    def result(start, end):
        value = {"start": start, "end": end, "labels": ["Emphasis"], "text": quoted or text[start:end]}
        return {"type": "labels", "to_name": "text", "value": value}

    annotations = [{"completed_by": name, "result": [result(*s) for s in own]} for name, own in marks.items()]
    return {"id": 1, "data": {"text": text, "source": "poster"}, "annotations": annotations}


def prodigy_row(text, name, spans, answer="accept"):
    spans = [{"start": start, "end": end, "token_end": 0} for start, end in spans]
    return {"text": text, "spans": spans, "answer": answer, "_input_hash": -7, "_annotator_id": name}


def as_studio(folder, text, marks):
    (folder / "project.json").write_text(json.dumps([studio_task(text, marks)]))
    return folder / "project.json"


def as_prodigy(folder, text, marks):
    (folder / "db.jsonl").write_text(lines(prodigy_row(text, *each) for each in marks.items()))
    return folder / "db.jsonl"


def as_doccano(folder, text, marks):
    with zipfile.ZipFile(folder / "project.zip", "w") as archive:
        archive.writestr("__MACOSX/._ann.jsonl", b"\0\xff")
        for name, spans in marks.items():
            row = {"id": 1, "text": text, "label": [[*span, "Emphasis"] for span in spans]}
            archive.writestr(f"{name}.jsonl", lines([row]))
    return folder / "project.zip"


TOOLS = [as_studio, as_prodigy, as_doccano]


def marked(words):
    return words["word"][words["emphasis"] > 0].tolist()


@pytest.mark.parametrize("tool", TOOLS)
def test_every_tool_gives_the_same_tags(tmp_path, tool):
    words = read_highlights(path := tool(tmp_path, TEXT, MARKS))
    assert dict(zip(words["word"], words["tags"], strict=True)) == TAGGED
    assert words["emphasis"].tolist() == [0, 0, 0.5, 1, 0.5, 0]
    assert set(words["annotators"]) == {("ann", "bo")}
    assert holds_highlights(path)


@pytest.mark.parametrize("tool", TOOLS)
@given(st.text("aé 😀\r\n中.'", max_size=10), st.text("aé 😀\r\n中.'", max_size=10))
def test_a_span_marks_its_word_whatever_surrounds_it(tmp_path_factory, tool, before, after):
    text, start = f"{before} stop {after}", len(before) + 1
    path = tool(tmp_path_factory.getbasetemp(), text, {"ann": [(start, start + 4)]})
    try:
        words = read_highlights(path)
    except InputError:  # One span may cover whole words in two units.
        assert tool is as_doccano
        words = read_highlights(path, offsets="code-points")
    assert marked(words) == ["stop"]
    assert "".join(words["typed"]) == text.rstrip()


def test_semeval_columns_are_its_annotators():
    path = FOLDER / "emphasis_dev.tsv"
    words, plain = read_highlights(path), read_semeval(path)
    assert words[["word", "tags", "emphasis"]].equals(plain[["word", "tags", "emphasis"]])
    assert len(words["annotators"][0]) == 9
    assert holds_highlights(path)
    assert not holds_highlights(FOLDER / "clips_crowd.tsv")


@pytest.mark.parametrize(("before", "start"), [("😀😀 ", 5), ("a\r\nb\r\n", 4), ("😀😀\r\n", 5)])
def test_label_studios_other_ways_of_counting_mark_the_same_word(write, caplog, before, start):
    task = studio_task(before + "go on up", {"ann": [(start, start + 2)]}, quoted="go")
    assert marked(read_highlights(write(json.dumps([task]), "old.json"))) == ["go"]
    assert "disagrees with its offsets" in caplog.text


def test_label_studio_leaves_out_cancelled_and_mismatched_work(write, caplog):
    task = studio_task(TEXT, MARKS | {"cy": [(0, 2)], "di": []})
    task["annotations"][2]["result"][0]["value"]["text"] = "other words"
    task["annotations"][3]["was_cancelled"] = True
    assert read_highlights(write(json.dumps([task]), "a.json"))["tags"].tolist() == list(TAGGED.values())
    assert "1 cancelled, 1 with a span whose text disagrees with its offsets (first in task 1)" in caplog.text


def test_label_studios_spans_belong_to_their_own_field(write):
    task = studio_task("a b", {"ann": [(0, 1), (2, 3)]})
    task["annotations"][0]["result"][1]["to_name"] = "source"
    path = write(json.dumps([task]), "a.json")
    assert marked(read_highlights(path, text_column="text")) == ["a"]
    with pytest.raises(InputError, match="Choose one with --text-column"):
        read_highlights(path)


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ([{"type": "labels", "value": {"start": 0, "end": 1}}, {"type": "textarea"}], True),
        ([{"type": "labels", "value": {"start": 0, "end": 1.5}}, {"type": "textarea"}], False),
        ([{"type": "labels", "value": {"start": 0, "end": 1}, "original_length": 3}], False),
        ([{"type": "labels", "value": {"x": 1, "y": 1, "labels": ["Name"]}}, {"type": "textarea"}], False),
        ([], True),
    ],
)
def test_spans_in_a_text_are_told_from_regions_of_a_recording(write, results, expected):
    task = {"id": 1, "data": {"a": "b"}, "annotations": [{"result": results}]}
    assert holds_highlights(write(json.dumps([task]), "a.json")) == expected


def test_a_table_of_answers_is_told_from_highlights(write):
    assert not holds_highlights(write(lines([{"task": 1, "text": "a", "labels": ["noisy"]}]), "a.jsonl"))
    assert not holds_highlights(write("task\tworker\ttext\nS_0_0\tann\tgo on\n", "a.tsv"))
    assert holds_highlights(write("S_0_0\tgo\tB\n", "a.tsv"))


def test_prodigy_keeps_accepted_rows_and_each_annotators_last(write, caplog):
    rows = [
        prodigy_row("a b", "ann", [(0, 1)]),
        prodigy_row("a b", "ann", [(2, 3)]),
        prodigy_row("a b", None, []) | {"_session_id": "bo"},
        prodigy_row("a b", None, [(0, 3)]) | {"_session_id": None},
        prodigy_row("a b", "cy", [(0, 1)], "reject"),
        prodigy_row("a b", "di", [(0, 1)], "ignore"),
    ]
    words = read_highlights(write(lines(rows), "db.jsonl"))
    assert (words["annotators"][0], words["tags"].tolist()) == (
        ("ann", "bo", "unnamed 1"),
        ["O|O|B", "B|O|I"],
    )
    assert "left out 3 answer(s): 1 ignored, 1 rejected, 1 replaced" in caplog.text


@pytest.mark.parametrize(("tool", "keyword"), [(as_studio, "labels"), (as_prodigy, "accept")])
def test_a_keyword_may_have_another_case_and_spaces(tmp_path, tool, keyword):
    path = tool(tmp_path, TEXT, MARKS)
    path.write_text(path.read_text().replace(f': "{keyword}"', f': " {keyword.upper()} "', 1))
    assert read_highlights(path)["tags"].tolist() == list(TAGGED.values())


def test_an_unmarked_doccano_text_is_unseen_unless_told_otherwise(tmp_path, caplog):
    path = as_doccano(tmp_path, "a b", {"ann": [(0, 1)], "bo": []})
    assert read_highlights(path)["emphasis"].tolist() == [1, 0]
    assert "--unmarked seen" in caplog.text
    assert read_highlights(path, unmarked="seen")["emphasis"].tolist() == [0.5, 0]


def test_text_without_spaces_is_marked_by_character(tmp_path):
    assert marked(read_highlights(as_prodigy(tmp_path, "今天大减价", {"ann": [(3, 5)]}))) == ["减", "价"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.jsonl",
            lines([prodigy_row("go", "ann", [(0, 9)])]),
            "has no accepted annotations",
        ),
        ("a.jsonl", lines([prodigy_row("go", "ann", [], "reject")]), "has no accepted annotations"),
        ("a.jsonl", lines([{"text": "go", "label": [[0, "x", "E"]]}]), "record 1: label.0.end_offset"),
        ("a.json", json.dumps([studio_task("go", {})]), "has no marked spans"),
        (
            "a.json",
            json.dumps([studio_task(None, {}), studio_task("go", {"ann": [(0, 2)]})]),
            "record 1: has no text in 'text'",
        ),
        ("a.jsonl", "# exported today\n{}", "line 1, column 1: is not valid JSON"),
        ("a.zip", "not an archive", "can't be unpacked"),
        ("a.tsv", "S_0_0\tgo\n", "has no annotators' tags"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_export_names_the_file_and_the_cause(write, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_highlights(write(content, name))


def test_an_archive_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MOST_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to"):
        read_highlights(as_doccano(tmp_path, TEXT, MARKS))

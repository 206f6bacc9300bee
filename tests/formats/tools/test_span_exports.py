"""The less tidy shapes of span exports, and what their offsets count."""

import gzip
import json
import zipfile

import pytest

from crowdtext import InputError
from crowdtext.emphasis import read_highlights
from crowdtext.formats.spans.files import holds_highlights
from crowdtext.formats.tables.schemas import Schema


@pytest.fixture
def export(write):
    return lambda *rows, name="ann.jsonl": write("".join(json.dumps(row) + "\n" for row in rows), name)


@pytest.fixture
def archive(tmp_path):
    def archive(**rows):
        with zipfile.ZipFile(tmp_path / "project.zip", "w") as file:
            for name, row in rows.items():
                file.writestr(f"{name}.jsonl", json.dumps(row))
        return tmp_path / "project.zip"

    return archive


def doccano(text, *spans, label="E"):
    return {"text": text, "label": [[*span, label] for span in spans]}


def studio(text, *values, **data):
    results = [[{"type": "labels", "to_name": "text", "value": each}] if each else [] for each in values]
    annotations = [{"completed_by": number, "result": own} for number, own in enumerate(results)]
    return {"id": 1, "data": {"text": text, **data}, "annotations": annotations}


def question(start, end, answer="accept", name="ann"):
    row = {"text": "big sale today", "_input_hash": 1, "_view_id": "ner", "_annotator_id": name}
    return row | {"spans": [{"start": start, "end": end}], "answer": answer}


def marked(path, **settings):
    assert holds_highlights(path)
    words = read_highlights(path, **settings)
    return words["word"][words["emphasis"] > 0].tolist()


@pytest.mark.parametrize(
    ("before", "start", "unit"),
    [
        ("🔥🔥 ", 5, "UTF-16 units"),
        ("🔥🔥 ", 3, "code points"),
        ("👍🏽👍🏽 ", 9, "UTF-16 units"),
        ("👍🏽👍🏽 ", 5, "code points"),
        ("👍🏽👍🏽 ", 3, "graphemes"),
        ("one\r\ntwo\r\nsix\r\n", 12, "graphemes"),
        ("नमस्ते ", 5, "graphemes"),
    ],
)
def test_whole_words_show_what_doccanos_offsets_count(export, caplog, before, start, unit):
    assert marked(export(doccano(before + "big bargains today", (start, start + 3)))) == ["big"]
    assert f"read as {unit}" in caplog.text


def test_offsets_that_fit_two_units_need_the_setting(export):
    path = export(doccano("🔥🔥🔥 go on up", (7, 9)))
    with pytest.raises(InputError, match=r"record 1: a span is 'go' .* and 'on' .*--offsets"):
        read_highlights(path)
    assert (marked(path, offsets="utf-16"), marked(path, offsets="code-points")) == (["go"], ["on"])
    with pytest.raises(InputError, match="offsets is 'bytes'"):
        read_highlights(path, offsets="bytes")


def test_one_annotators_spans_settle_anothers(archive):
    path = archive(ann=doccano("🔥🔥🔥 go on up", (7, 9)), bo=doccano("🔥 big sale", (3, 6)))
    assert marked(path) == ["go", "big"]


def test_spans_in_two_units_are_refused_unless_few(export, caplog):
    edited, imported = doccano("🔥🔥 big sale today", (5, 8)), doccano("🔥🔥 new hats today", (3, 6))
    with pytest.raises(InputError, match="--offsets"):
        read_highlights(export(edited, imported))
    read_highlights(export(*(edited | {"id": number} for number in range(5)), imported))
    assert "1 fit another unit better, first in" in caplog.text


def test_units_that_mark_the_same_words_need_no_message(export, caplog):
    assert marked(export(doccano("big café 🔥", (0, 3)), doccano("🔥 bargains", (5, 7)))) == [
        "big",
        "bargains",
    ]
    assert not caplog.text


@pytest.mark.parametrize(
    ("text", "start", "word"), [("🔥🔥🔥 go on up", 7, "on"), ("🔥🔥 go there", 5, "go")]
)
def test_label_studio_counts_code_points_unless_the_spans_say_otherwise(export, text, start, word):
    assert marked(export(studio(text, {"start": start, "end": start + 2}))) == [word]


@pytest.mark.parametrize(
    "fields",
    [
        {"entities": [{"id": 1, "label": "E", "start_offset": 0, "end_offset": 3}], "relations": []},
        {"entities": [[0, 3, "E"]], "cats": ["advert"], "label": "advert"},
        {"labels": [[0, 3, "E"]], "label": ["advert"]},
        {"label": [[0, 3, "E"]], "answer": "yes"},
    ],
)
def test_doccanos_spans_are_found_under_each_name(export, fields):
    assert marked(export({"id": 1, "text": "big sale", **fields})) == ["big"]


def test_an_old_doccano_export_names_its_users(export):
    spans = [{"label": 1, "start_offset": at, "end_offset": at + 1, "user": at} for at in (0, 2)]
    path = export({"text": "a b", "annotations": spans}, {"text": "c", "annotations": spans[:1]})
    words = read_highlights(path)
    assert (words["annotators"][0], words["tags"].tolist()) == (("0", "2"), ["B|O", "O|B", "B"])
    assert read_highlights(path, unmarked="seen")["tags"].tolist() == ["B|O", "O|B", "B|O"]


def test_a_span_past_its_text_costs_only_that_answer(export, caplog):
    assert marked(export(doccano("big sale", (0, 3)), doccano("new shoes", (4, 12)))) == ["big"]
    assert "1 with a span that doesn't fit its text (first in record 2)" in caplog.text


def test_doccanos_files_that_are_no_annotator(archive, caplog):
    assert marked(archive(all=doccano("big sale", (0, 3)))) == ["big"]
    assert "all.jsonl: doccano pools everyone's spans" in caplog.text
    words = read_highlights(archive(ann=doccano("a", (0, 1)), unknown=doccano("b")), unmarked="seen")
    assert set(words["annotators"]) == {("ann",)}


def test_the_table_of_words_says_that_it_ignores_labels(archive, caplog):
    path = archive(ann=doccano("a b", (0, 1), label="PERSON"), bo=doccano("a b", (0, 1), label="PLACE"))
    read_highlights(path)
    assert "2 labels (PERSON, PLACE) were ignored" in caplog.text


def test_a_gzipped_file_keeps_its_annotators_name(write):
    path = write(gzip.compress(json.dumps(doccano("big sale", (0, 3))).encode()), "ann.lee.jsonl.gz")
    assert (marked(path), read_highlights(path)["annotators"][0]) == (["big"], ("ann.lee",))


@pytest.mark.parametrize("address", ["/data/upload/1/my book.txt", "s3://texts/1", "https://example.org/1"])
def test_a_files_address_is_not_the_text(export, address):
    with pytest.raises(InputError, match="record 1: 'text' holds a file's address"):
        read_highlights(export(studio(address, {"start": 7, "end": 11})))


def test_a_marked_link_is_a_text(export):
    link = "https://example.org"
    assert marked(export(studio(link, {"start": 0, "end": len(link), "text": link}))) == [link]


def test_a_spans_text_may_lie_inside_its_offsets(export, caplog):
    path = export(studio("Some plain words here", {"start": 5, "end": 16, "text": "ain wor"}))
    assert marked(path) == ["plain", "words"]
    assert "only a part of what its offsets cover" in caplog.text


def test_where_nobody_marked_anything_kappa_is_undefined(export, cli):
    assert "Kappa is undefined" in cli("report", export(studio("big sale", None, None)))[1]


def test_json_min_is_read_like_the_full_export(export):
    row = {"id": 1, "text": "big sale", "lead_time": 2.5}
    span = {"start": 0, "end": 3, "text": "big", "labels": ["E"]}
    path = export(
        row | {"annotation_id": 1, "annotator": 7, "label": [span]},
        row | {"annotation_id": 2, "annotator": 8},
    )
    assert (marked(path), read_highlights(path)["tags"].tolist()) == (["big"], ["B|O", "O|O"])


@pytest.mark.parametrize(
    ("rows", "tags"),
    [
        ([question(0, 3), question(4, 8, "reject"), question(9, 14)], ["B", "O", "B"]),
        ([question(0, 3), question(9, 14), question(0, 3, "reject")], ["O", "O", "B"]),
        (
            [question(0, 3, name=None), question(9, 14, name=None), question(0, 3, name=None)],
            ["B|B", "O|O", "B|O"],
        ),
    ],
)
def test_prodigys_yes_or_no_questions_add_up(export, rows, tags):
    assert read_highlights(export(*rows))["tags"].tolist() == tags


def with_results(data, *results):
    return {"data": data, "annotations": [{"result": list(results)}]}


TYPED = {"type": "textarea", "value": {"text": ["the cat"]}}
REGION = {"start": 0, "end": 2, "labels": ["Speech"]}
TRANSCRIPTIONS = [
    {"audio": "a.wav", "text": "a", "transcript": "the cat", "answer": "accept", "_input_hash": 1},
    {"audio": "a.wav", "text": "a", "transcript": "the cat", "answer": "accept", "spans": []},
    {"image": "a.png", "spans": [{"points": [[0, 0]]}], "user_input": "the cat", "answer": "accept"},
    {"text": "le chat", "translation": "the cat", "answer": "accept", "_input_hash": 1},
    with_results({"text": "le chat"}, TYPED),
    with_results({"clip": "a.wav"}),
    with_results({"clip": "a.wav"}, {"type": "labels", "to_name": "clip", "value": REGION}, TYPED),
    {"id": 1, "annotation_id": 1, "clip": "a.wav", "label": [REGION], "transcription": "the cat"},
    {"id": 1, "annotation_id": 1, "text": "le chat", "translation": "the cat"},
    {"text": "the cat", "segments": [{"start": 0, "end": 2, "text": "the cat", "tokens": [1, 2]}]},
    {"audio_filepath": "a.wav", "duration": 2, "text": "the cat", "pred_text": "a cat", "label": []},
    {"task": 1, "worker": "ann", "text": "the cat", "entities": [[4, 7, "ANIMAL"]]},
]


@pytest.mark.parametrize("row", TRANSCRIPTIONS)
def test_transcriptions_are_not_highlights(export, archive, row):
    assert not holds_highlights(export(row))
    assert not holds_highlights(archive(clip=row))


@pytest.mark.parametrize("name", ["whisper", "whisper.json", "whisper.zip"])
def test_a_folder_is_not_highlights(tmp_path, name):
    (tmp_path / name).mkdir()
    assert not holds_highlights(tmp_path / name)


def test_telling_an_exports_kind_validates_nothing(export, monkeypatch):
    monkeypatch.setattr(Schema, "parse", None)
    assert holds_highlights(export(studio("big sale", {"start": 0, "end": 3})))

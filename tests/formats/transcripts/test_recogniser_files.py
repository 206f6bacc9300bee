import pytest

from crowdtext import InputError
from crowdtext.formats.answers.batches import read_batches
from crowdtext.formats.answers.columns import Columns
from crowdtext.formats.answers.recognisers import are_recognisers, read_systems

SHAPES = {
    "a.txt": "the cat\n",
    "b.ctm": ";; comment\nutt 1 0.4 0.4 cat 0.9\nutt 1 0 0.4 the\n",
    "c.trn": "the cat (utt)\n",
    "d.srt": "1\n00:00:00,000 --> 00:00:00,400\n<i>the</i>\n\n2\n00:00:00,400 --> 00:00:00,800\ncat\n",
    "e.vtt": "WEBVTT\n\nNOTE a\nremark\n\nintro\n00:00.000 --> 00:00.800 align:start\n<v Ann>the\ncat\n",
    "f.json": '{"text": " the cat", "segments": [{"start": 0, "end": 0.8, "text": " the cat"}]}',
    "g.json": '{"audio_filepath": "/x/utt.wav", "pred_text": "the cat", "text": "a cat"}\n',
}


def saved(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content)
    return [folder / name for name in files]


def test_every_shape_gives_the_same_text(tmp_path):
    paths = saved(tmp_path, SHAPES)
    answers, truths = read_systems(paths)
    assert all(are_recognisers([path]) for path in paths[1:])
    assert answers[["task", "text", "worker"]].to_numpy().tolist() == [
        ["utt", "the cat", x] for x in "abcdefg"
    ]
    assert [times[-1].end for times in answers["times"] if times] == [0.8] * 4
    assert truths.to_dict() == {"utt": "a cat"}


def test_in_a_folder_the_stem_names_the_recording(tmp_path):
    saved(tmp_path, {"x/007.txt": "a", "x/7.txt": "b", "y/007.wav.srt": SHAPES["d.srt"]})
    assert read_systems([tmp_path / "x", tmp_path / "y"])[0]["task"].tolist() == ["007", "7", "007"]


def test_tables_saved_as_text_are_not_recognisers(tmp_path):
    assert not are_recognisers(saved(tmp_path, dict.fromkeys(["a.txt", "b.txt"], "task,text\n1,a\n")))
    assert are_recognisers(saved(tmp_path, dict.fromkeys(["a.txt", "b.txt"], "Well, text me.")))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.ctm": "utt 1 0,5 0.4 the"}, "line 1: '0,5' is not a time"),
        ({"a.trn": "the cat"}, "line 1: has no id"),
        ({"a.trn": "a (1)\nb (1)"}, "more than once"),
        ({"a.srt": "the cat"}, "is in no cue"),
        ({"a.trn": "a (1)", "b.trn": "a (2)"}, "No two systems"),
    ],
)
def test_a_fault_is_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_systems(saved(tmp_path, files))


SAILING = "we sail at dawn and the tide is with us all the way to the far shore"
DOCTOR = "so how long have you had this cough and is it worse at night or in the morning"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a/1.txt": "go", "a/2.txt": "no", "b/1.txt": "go", "b/2.txt": "no"}, "several names recur"),
        ({"a/1.txt": SAILING, "a/2.txt": DOCTOR}, "different recordings"),
    ],
)
def test_several_recordings_are_not_blended_into_one(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_systems(saved(tmp_path, files))


def test_a_stray_among_lone_files_gets_a_warning(tmp_path, caplog):
    files = {"a.txt": SAILING, "b.txt": SAILING.replace("the", "a"), "c.trn": f"{DOCTOR} (call)"}
    *alike, stray = saved(tmp_path, files)
    read_systems(alike)
    assert not caplog.messages
    read_systems([*alike, stray])
    assert [message.partition(": ")[0] for message in caplog.messages] == [str(stray)]


def test_a_manifest_in_a_folder_keeps_its_own_ids(tmp_path):
    saved(tmp_path, {"x/manifest.json": SHAPES["g.json"], "y/utt.txt": "the cat"})
    assert read_systems([tmp_path / "x", tmp_path / "y"])[0]["task"].tolist() == ["utt", "utt"]


@pytest.mark.parametrize(
    "files", [{"x/export.csv": "task,text\n1,a", "x/README.txt": "Monday's"}, {"x/1.txt": "task\ttext\n1\ta"}]
)
def test_a_folder_of_exports_is_not_read_as_a_recogniser(tmp_path, files):
    saved(tmp_path, files)
    with pytest.raises(InputError, match="holds tables"):
        read_systems([tmp_path / "x"])


def test_whispers_own_table_is_no_export(tmp_path):
    saved(tmp_path, {"x/utt.tsv": "start\tend\ttext\n0\t800\tthe cat", "x/utt.txt": "the cat"})
    assert read_systems([tmp_path / "x"])[0]["text"].tolist() == ["the cat"]


CALL = "utt A 0 1 go\nutt A 4 1 do\nutt B 2 1 no"


@pytest.mark.parametrize("other", [{"b.ctm": CALL.replace("A", "1")}, {"b.trn": "go no do (utt)"}])
def test_channels_that_do_not_meet_are_put_together(tmp_path, other, caplog):
    answers, _ = read_systems(saved(tmp_path, {"a.ctm": CALL} | other))
    assert answers[["task", "text"]].to_numpy().tolist() == [["utt", "go no do"]] * 2
    assert [cue.speaker for cue in answers["times"][0]] == ["speaker_0", "speaker_1", "speaker_0"]
    assert "lacks the channels" in caplog.text


def test_one_side_of_a_call_is_not_taken_for_the_whole(tmp_path):
    with pytest.raises(InputError, match="only one of the channels"):
        read_systems(saved(tmp_path, {"a.ctm": CALL, "b.trn": "go do (utt)"}))


def test_a_manifests_true_text_is_never_taken_for_the_answer(tmp_path):
    paths = saved(tmp_path, {"g.json": SHAPES["g.json"]})
    with pytest.raises(InputError, match="--text-column pred_text"):
        read_batches(paths, Columns("audio_filepath"), verbatim=True)
    export = read_batches(paths, Columns("audio_filepath", ["pred_text"]), verbatim=True)
    assert export.answers["text"].tolist() == ["the cat"]

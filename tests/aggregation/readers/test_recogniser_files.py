import pytest

from crowdtext import InputError
from crowdtext.aggregation.readers.recognisers import are_recognisers, read_systems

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

"""Finding recordings, and reading them as Whisper's windows."""

import numpy as np
import pandas as pd
import pytest
import soundfile

from crowdtext import InputError
from crowdtext.merging.scoring.recording.finding import Folder, names_by_task
from crowdtext.merging.scoring.recording.sound import RATE, UnreadableError, windows


def tone(seconds, rate, pitch=440):
    return 0.4 * np.sin(2 * np.pi * pitch * np.arange(round(seconds * rate)) / rate)


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("a.wav", 8000, 1), ("a.wav", 96000, 6), ("a.flac", 22050, 2), ("a.mp3", 44100, 2), ("a.ogg", 48000, 1)],
)
def test_any_format_gives_the_same_sound(tmp_path, name, rate, channels):
    soundfile.write(tmp_path / name, np.tile(tone(3, rate)[:, None], channels), rate)
    (samples,) = windows(tmp_path / name)
    assert len(samples) == 3 * RATE
    assert np.abs(samples - tone(3, RATE))[2000:-2000].max() < 0.03


def test_a_speaker_on_one_channel_is_kept(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.stack([np.zeros(RATE), tone(1, RATE)], 1), RATE)
    assert next(windows(tmp_path / "a.wav")) == pytest.approx(tone(1, RATE) / 2, abs=1e-3)


def test_a_long_recording_is_cut_in_its_pauses_and_loses_nothing(tmp_path):
    samples = tone(70, RATE)
    for start in (10, 24, 52):
        samples[start * RATE : start * RATE + RATE // 4] = 0
    soundfile.write(tmp_path / "a.wav", samples, RATE, subtype="FLOAT")
    parts = list(windows(tmp_path / "a.wav"))
    assert np.cumsum(list(map(len, parts))) / RATE == pytest.approx([24.12, 52.12, 70], abs=0.05)
    assert np.allclose(np.concatenate(parts), samples, atol=1e-6)


@pytest.mark.parametrize("fault", ["empty", "text", "no samples", "not a number", "gone"])
def test_a_damaged_file_is_unreadable(tmp_path, fault):
    path = tmp_path / "a.wav"
    if fault in ("empty", "text"):
        path.write_text("<html>Not found</html>" * (fault == "text"))
    elif fault != "gone":
        soundfile.write(path, np.full(100 * (fault != "no samples"), np.nan), RATE, subtype="FLOAT")
    with pytest.raises(UnreadableError):
        list(windows(path))


FILES = [
    "7.flac",
    "Take 1.WAV",
    "call.v2.mp3",
    "cafe\u0301.ogg",
    "b.mp3",
    "b.wav",
    "x/1.wav",
    "y/1.wav",
    "50%25.wav",
]


@pytest.fixture
def folder(tmp_path):
    for name in FILES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return Folder(tmp_path)


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("7", ["7.flac"]),
        ("https://example.org/clips/7.mp3?token=a/b.wav#t=3", ["7.flac"]),
        ("https://example.org/clips/7?token=1", ["7.flac"]),
        ("/data/local-files/?d=7.wav", ["7.flac"]),
        ("/data/upload/3/0a1b2c3d-7.wav", ["7.flac"]),
        ("C:\\clips\\take 1.wav", ["Take 1.WAV"]),
        ("https://example.org/Take%201.wav", ["Take 1.WAV"]),
        ("call.v2", ["call.v2.mp3"]),
        ("café", ["cafe\u0301.ogg"]),
        ("50%25", ["50%25.wav"]),
        ("b", ["b.wav"]),
        ("b.mp3", ["b.mp3"]),
        ("s3://bucket/y/1.mp3", ["y/1.wav"]),
        ("1", ["x/1.wav", "y/1.wav"]),
        ("call", []),
        ("7.0", ["7.flac"]),
        ("7.5", []),
        ("20240101-7", []),
        ("/data/upload/3/20240101-7.wav", ["7.flac"]),
        ("", []),
    ],
)
def test_a_task_finds_its_recording(folder, name, files):
    assert sorted(each.relative_to(folder.path).as_posix() for each in folder.find([name])) == files


def test_an_address_beats_an_id_that_may_be_a_row_number(folder):
    data = pd.DataFrame({"task": [7, 8, 9], "text": "x.wav", "audio": ["a/b.wav", "7.MP3", None], "n": 1})
    found = {task: [each.name for each in folder.find(names)] for task, names in names_by_task(data).items()}
    assert found == {7: ["b.wav"], 8: ["7.flac"], 9: []}


@pytest.mark.parametrize("order", [1, -1])
def test_an_address_counts_in_any_row_unless_every_task_has_it(order):
    data = pd.DataFrame(
        {"task": [1, 1, 2], "example": "9.wav", "audio": ["a.wav", None, "b.wav"], "tags": [[]] * 3}
    )
    assert names_by_task(data[::order]) == {1: ["a.wav", "1"], 2: ["b.wav", "2"]}


def record(path, format="FLAC"):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, tone(1, RATE), RATE, format=format)


@pytest.mark.parametrize(
    ("file", "format"),
    [
        ("59.aiff", "AIFF"),
        ("59.AIF", "AIFF"),
        ("59.sph", "NIST"),
        ("59.caf", "CAF"),
        ("59.au", "AU"),
        ("59.w64", "W64"),
        ("59.sf", "IRCAM"),
        ("59.dat", "WAV"),
        ("59", "OGG"),
    ],
)
def test_any_format_of_the_sound_library_is_found(tmp_path, capfd, file, format):
    record(tmp_path / file, format)
    for other in ("59.txt", "60.txt"):
        (tmp_path / other).write_text("the ferry leaves at dawn\n" * 200, "utf-16")
    folder = Folder(tmp_path)
    assert folder.find(["59"]) == folder.find(["https://example.com.au?d=59.amr"]) == [tmp_path / file]
    assert (folder.find(["60"]), capfd.readouterr().err) == ([], "")


@pytest.mark.parametrize(
    ("name", "unreadable", "readable", "found"),
    [
        ("clips/59.m4a", "59.m4a", "59.flac", "59.flac"),
        ("59.webm", "59.webm", "59.webm.wav", "59.webm.wav"),
        ("59.mp3", "59.mp3", "59.aiff", "59.aiff"),
        ("59", "59.wav", "59.ogg", "59.ogg"),
        ("59", "phone/59.m4a", "converted/59.flac", "converted/59.flac"),
        ("clips/59.m4a", "clips/59.m4a", "59.flac", "59.flac"),
        ("clips/59.m4a", "clips/59.m4a", "clips/flac/59.flac", "clips/flac/59.flac"),
        ("monday/59.m4a", "monday/59.m4a", "tuesday/59.flac", "monday/59.m4a"),
        ("monday/59.wav", "monday/59.wav", "59.wav", "monday/59.wav"),
        ("59", "monday/59.m4a tuesday/59.m4a", "tuesday/59.flac", "monday/59.m4a tuesday/59.flac"),
    ],
)
def test_an_unreadable_file_gives_way_to_its_copy_and_to_no_other(
    tmp_path, name, unreadable, readable, found
):
    record(tmp_path / readable)
    for each in unreadable.split():
        (tmp_path / each).parent.mkdir(exist_ok=True)
        (tmp_path / each).write_bytes(b"\0\0\0\x1cftypM4A " * 20)
    assert sorted(Folder(tmp_path).find([name])) == [tmp_path / each for each in found.split()]


def test_a_wrong_folder_is_refused(tmp_path):
    (tmp_path / "59.txt").write_text("the ferry leaves at dawn")
    with pytest.raises(InputError, match="holds no recordings"):
        Folder(tmp_path)
    with pytest.raises(InputError, match="is not a folder"):
        Folder(tmp_path / "absent")

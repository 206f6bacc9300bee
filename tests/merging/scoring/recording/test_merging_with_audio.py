"""The commands and classes, with the smallest real Whisper and the sample's synthetic speech."""

import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile

import crowdtext
from crowdtext.aggregation import Best, normalise, read_texts
from crowdtext.merging.scoring.recording import hearing
from crowdtext.merging.scoring.recording.sound import RATE, windows
from crowdtext.sample import FOLDER

TINY = "openai/whisper-tiny"
AUDIO = ["--audio", FOLDER / "audio", "--recogniser", TINY]
TRUTHS = read_texts(FOLDER / "truths.csv")
ANSWERS = pd.DataFrame(
    [
        ("5", "ann", "The museum owns rare blue vase."),
        ("5", "bo", "The museum owns rare blue vase."),
        ("6", "ann", "we could hear the bells from a hill"),
        ("6", "bo", "we could hear the belts from a hill"),
    ],
    columns=["task", "worker", "text"],
)
RIGHT = ["The museum owns a rare blue vase.", "we could hear the bells from the hill"]


def merge(answers=ANSWERS, audio=FOLDER / "audio", **settings):
    return crowdtext.merge(answers, audio=audio, recogniser=TINY, **settings)


def test_every_command_hears_the_recordings(cli, write, tmp_path):
    file = write(ANSWERS.to_csv(index=False))
    assert set(crowdtext.merge(file)["text"]).isdisjoint(RIGHT)
    status, output, _ = cli("merge", file, *AUDIO, "--workers", tmp_path / "workers.csv")
    assert (status, pd.read_csv(io.StringIO(output))["text"].tolist()) == (0, RIGHT)
    assert sorted(pd.read_csv(tmp_path / "workers.csv")["worker"]) == ["ann", "bo"]
    plain = pd.read_csv(io.StringIO(cli("aggregate", file, *AUDIO)[1]))
    assert plain["text"].tolist() == list(map(normalise, RIGHT))

    shutil.copytree(FOLDER / "audio", tmp_path / "my clips")
    assert (
        cli("report", file, "--audio", tmp_path / "my clips", *AUDIO[2:], "-o", tmp_path / "page.html")[0]
        == 0
    )
    page = (tmp_path / "page.html").read_text()
    assert '"my%20clips/6.ogg"' in page
    assert 'owns ",["a","overruled",""]," rare' in page


def test_tasks_with_fields_are_refused():
    answers = ANSWERS.assign(task=5, field=["speech", "speech", "notes", "notes"], batch=1)
    with pytest.raises(crowdtext.InputError, match="several fields"):
        merge(answers)


def test_best_hears_them_too():
    assert Best(as_typed=True, audio=FOLDER / "audio", recogniser=TINY).fit_predict(ANSWERS).tolist() == RIGHT


@pytest.mark.parametrize("command", ["merge", "aggregate"])
def test_an_exports_address_finds_the_recording(cli, write, command):
    def annotation(worker, text):
        result = {"from_name": "transcription", "type": "textarea", "value": {"text": [text]}}
        return {"completed_by": worker, "result": [result]}

    own = [annotation(*pair) for pair in enumerate(ANSWERS["text"][2:], 1)]
    export = [{"id": 5, "data": {"audio": "/data/upload/1/0a1b2c3d-6.wav"}, "annotations": own}]
    assert RIGHT[1] in cli(command, write(json.dumps(export), "export.json"), *AUDIO)[1]


def test_tasks_that_cant_be_heard_are_counted_and_merged_from_text(tmp_path, caplog):
    shutil.copy(FOLDER / "audio/6.ogg", tmp_path)
    (tmp_path / "damaged.mp3").write_text("Not found")
    soundfile.write(tmp_path / "silent.wav", np.zeros(RATE), RATE)
    others = [ANSWERS[:2].assign(task=task) for task in ("absent", "damaged", "silent")]
    answers = pd.concat([ANSWERS[2:], *others, ANSWERS[:1].assign(task="blank", text="")])
    table = merge(answers, tmp_path)
    assert table["text"][0] == RIGHT[1]
    pd.testing.assert_frame_equal(table[1:], crowdtext.merge(answers)[1:])
    for message in (
        "'absent', have no recording",
        "'damaged', have a recording that is damaged",
        "'silent', have",
    ):
        assert f"1 task(s), such as {message}" in caplog.text


@pytest.mark.parametrize(
    ("typed", "heard"), [("die Hand ist warm", "Die Hand"), ("the hand is worm", "The hand")]
)
def test_a_doubtful_task_is_heard_both_ways_and_the_nearer_text_stands(tmp_path, monkeypatch, typed, heard):
    def listen(self, job):
        text, language = ("The hand is warm", 50259) if job.is_english else ("Die Hand ist warm", 50261)
        return job.name, hearing._Heard(
            hearing.Transcript(text, [50258, language, 0, 0], [len(text)], [0]), {}
        )

    monkeypatch.setenv("CROWDTEXT_CACHE", str(tmp_path))
    monkeypatch.setattr(hearing._Listener, "__call__", listen)
    found = hearing.hear(
        dict.fromkeys("ab", FOLDER / "audio/6.ogg"),
        {"a": [typed], "b": [typed]},
        {"a": None, "b": True},
        TINY,
    )
    assert found["a"].words.text.startswith(heard)
    assert (found["a"].is_english, found["b"].is_english) == (False, True)


def test_a_killed_run_resumes_and_a_rerun_needs_no_model(tmp_path, monkeypatch):
    expected, listen, jobs = merge(), hearing._Listener.__call__, []

    def killed_after_one(self, job):
        jobs.append(job.name)
        if len(jobs) == 2:
            raise KeyboardInterrupt
        return listen(self, job)

    monkeypatch.setenv("CROWDTEXT_CACHE", str(tmp_path))
    monkeypatch.setattr(hearing._Listener, "__call__", killed_after_one)
    with pytest.raises(KeyboardInterrupt):
        merge()
    pd.testing.assert_frame_equal(merge(), expected, atol=0.03)
    pd.testing.assert_frame_equal(merge(ANSWERS[::-1]), expected, atol=0.03)
    assert jobs[1:] == [jobs[1]] * 2


def test_only_its_owner_reads_the_cache_even_an_earlier_one(tmp_path, monkeypatch):
    earlier, unrelated = tmp_path / "heard-0123456789abcdef", tmp_path / "heard-of"
    for folder in (earlier, unrelated):
        folder.mkdir()
        (folder / "window.json").touch()
        folder.chmod(0o755)
    monkeypatch.setenv("CROWDTEXT_CACHE", str(tmp_path))
    merge(ANSWERS[2:])
    folders = set(tmp_path.iterdir()) - {unrelated}
    modes = {path.stat().st_mode & 0o777 for folder in folders for path in (folder, *folder.iterdir())}
    assert (len(folders), modes, unrelated.stat().st_mode & 0o777) == (2, {0o700, 0o600}, 0o755)


@pytest.mark.parametrize("kept", [0, 10])
def test_a_long_recording_is_mended_in_every_window(tmp_path, monkeypatch, kept):
    encode, sizes = hearing.Whisper.encode, []

    def counted(self, samples, is_english):
        sizes.append(len(samples))
        return encode(self, samples, is_english)

    monkeypatch.setattr(hearing.Whisper, "encode", counted)
    monkeypatch.setattr(hearing, "KEPT_WINDOWS", kept)
    monkeypatch.setenv("CROWDTEXT_CACHE", str(tmp_path))
    tasks, pause = ["4", "6", "8", "11"], np.zeros(10 * RATE, dtype=np.float32)
    sounds = [each for task in tasks for each in (next(windows(FOLDER / f"audio/{task}.ogg")), pause)]
    soundfile.write(tmp_path / "long.flac", np.concatenate([*sounds, *[pause] * 4]), RATE)
    truth = " ".join(TRUTHS[tasks])
    typed = [
        truth.replace("race", "rice").replace("train", "trail"),
        truth.replace("race", "raise").replace("train", "drain"),
    ]
    assert merge(pd.DataFrame({"task": "long", "text": typed}), tmp_path)["text"][0] == truth
    others = 1 + len(list(windows(tmp_path / "long.flac")))  # Silence is heard too.
    assert (len(sizes) == others) == bool(kept)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["merge", "--audio", "absent"], "crowdtext: absent: is not a folder"),
        (["merge", "--recogniser", TINY], "needs recordings"),
        (["merge", *AUDIO[:3], "google-t5/t5-small"], "is not a Whisper model"),
        (["aggregate", *AUDIO, "--method", "rover"], "reads text alone"),
        (["merge", *AUDIO], "their names are like '0.ogg' and 'clip 5'"),
    ],
)
def test_wrong_options_are_refused(cli, write, arguments, message):
    status, _, error = cli(
        *arguments, write(ANSWERS.assign(task="clip 5").drop(columns="worker").to_csv(index=False))
    )
    assert status == 2
    assert message in error


def test_recognisers_subtitles_keep_their_times_and_speaker(cli, tmp_path):
    cue = "WEBVTT\n\n00:00:00.200 --> 00:00:02.400\n<v Ann>We could hear the bells from {} hill.\n"
    for word in ("a", "that"):
        (tmp_path / word).mkdir()
        (tmp_path / word / "6.vtt").write_text(cue.format(word))
    assert cli("merge", tmp_path / "a", tmp_path / "that", *AUDIO, "-o", tmp_path / "out.vtt")[0] == 0
    written = (tmp_path / "out.vtt").read_text()
    assert written.strip() == cue.format("the").strip()

"""Quick checks against figures that were counted independently of this code."""

import os

import numpy as np
import pandas as pd
import pytest

from crowdtext.aggregation import Best, Fast, Rover, awacc, read_answers, wer
from crowdtext.aggregation.protocol import load_split
from crowdtext.emphasis import EmphasisModel, match, read_semeval
from crowdtext.emphasis.agreement import lights_kappa
from crowdtext.formats.spans.semeval import sentences_of, tag_matrix
from crowdtext.lab.datasets import locate
from crowdtext.lab.listening.librispeech import load_clips
from crowdtext.lab.listening.trials import audio_folder, some_answers
from crowdtext.lab.merging_trials import merged
from crowdtext.lab.records import (
    error_records,
    match_at_each_m,
    match_of,
    match_records,
    published_record,
    read_record,
)
from crowdtext.lab.slides import load_slides

pytestmark = pytest.mark.skipif(not os.environ.get("CROWDTEXT_DATA"), reason="CROWDTEXT_DATA is not set")


@pytest.mark.parametrize(("name", "sentences"), [("train", 2742), ("dev", 392), ("test_data", 743)])
def test_sentence_counts(name, sentences):
    assert read_semeval(locate(f"semeval2020/{name}.txt"))["sentence"].nunique() == sentences


def test_the_slides_are_split_whole():
    parts = load_slides()
    assert [parts[name]["slide"].nunique() for name in ("report", "select", "train")] == [124, 124, 993]
    words = pd.concat(parts.values())
    assert (words["slide"].nunique(), tag_matrix(words).shape[1]) == (1241, 8)
    assert all(part["sentence"].is_monotonic_increasing for part in parts.values())


def test_kappa():
    assert round(lights_kappa(tag_matrix(read_semeval(locate("semeval2020/train.txt")))), 4) == 0.2319


def test_emphasis_is_the_files_own_probability_and_chance_is_about_031():
    path = locate("semeval2020/dev.txt")
    dev, lines = read_semeval(path), path.read_text(encoding="utf-8").split("\n")
    assert dev["emphasis"].tolist() == pytest.approx([float(line.split("\t")[4]) for line in lines if line])
    draws = np.random.default_rng(0).random((10, len(dev)))
    assert np.mean([match(dev, draw) for draw in draws]) == pytest.approx(0.31, abs=0.02)


def test_the_compact_protocol_and_rover():
    split = load_split("compact", locate)
    assert [part.truths.index[0] for part in (split.report, split.select, split.train)] == [
        "61",
        "1280",
        "116",
    ]
    texts = Rover().fit_predict(split.report.plain_answers)
    assert awacc(split.report.truths, texts) == pytest.approx(92.97, abs=0.15)
    recorded = read_record(published_record("05_bart_aggregation", "tasks")).query("run == 'ROVER'")
    assert error_records(split.report.truths, texts)["errors"].tolist() == recorded["errors"].tolist()


@pytest.mark.parametrize(
    ("run", "method", "tasks", "share"), [("fast", Fast, 750, 0.995), ("best", Best, 40, 0.95)]
)
def test_the_shipped_mergers_give_the_recorded_errors_task_by_task(run, method, tasks, share):
    records = read_record(published_record("06_better_aggregation", "tasks"))
    recorded = records.query("data == 'VLDB' and run == @run").set_index("task").head(tasks)
    truths = load_split("compact", locate).report.truths[recorded.index]
    found = merged(method().merger, read_answers(locate("vldb2021/test/responses.csv")), truths.index)
    # Other hardware rounds differently, which can turn a near tie.
    assert (error_records(truths, found["text"])["errors"] == recorded["errors"]).mean() >= share
    assert (found["confidence"] - recorded["confidence"]).abs().median() < 0.01


# Eight bits swap near ties, and which ones depends on the processor.
@pytest.mark.parametrize(
    ("precision", "share", "tolerance"), [("float32", 0.997, 0.003), ("auto", 0.95, 0.008)]
)
def test_the_shipped_emphasis_model_gives_the_recorded_match_sentence_by_sentence(
    precision, share, tolerance
):
    recorded = read_record(published_record("07_better_emphasis", "dev")).query(
        "model == 'After the last fit'"
    )
    dev = read_semeval(locate("semeval2020/dev.txt"))
    scores = EmphasisModel.load(precision=precision).predict(sentences_of(dev))
    found = match_records(dev, {"shipped": scores}, ["model"])
    is_same = np.isclose(match_at_each_m(found), match_at_each_m(recorded), equal_nan=True)
    assert is_same.mean() >= share
    assert match(dev, scores) == pytest.approx(match_of(recorded), abs=tolerance)


def test_the_default_recogniser_halves_the_errors_of_two_answers(tmp_path):
    """The shipped networks learnt from these clips, so this shows that the parts work, and is no score."""
    clips = load_clips()[::50]
    crowd = read_answers(locate("crowdspeech/crowdspeech-test-clean-crowd.tsv"))
    answers = some_answers(crowd[crowd["task"].isin(clips.index)], 2, seed=0)
    alone, heard = (
        Fast(audio=each).fit_predict(answers) for each in (None, audio_folder(clips["path"], tmp_path))
    )
    assert wer(clips["truth"], heard) < 0.5 * wer(clips["truth"], alone)

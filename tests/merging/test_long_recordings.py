import random

import pandas as pd
import pytest

import crowdtext
from crowdtext.aggregation import pooled_wer
from crowdtext.merging.alignment import cuts
from crowdtext.sample.crowds import kinds, simulate_crowd

CLIPS = 300


@pytest.fixture(scope="module")
def clips():
    answers, truths = simulate_crowd(kinds()["Sentences"], CLIPS, 3, even=True)
    return answers.drop(columns="worker"), truths


@pytest.fixture(autouse=True)
def _small_windows(monkeypatch):
    monkeypatch.setattr(cuts, "WINDOW_WORDS", 400)


def joined(answers):
    return crowdtext.merge(pd.DataFrame({"task": 0, "text": answers.groupby("turn")["text"].agg(" ".join)}))


@pytest.mark.parametrize(
    "lacking",
    [
        {},
        {0: range(150, CLIPS)},
        {0: range(100)},
        {0: range(50, 200)},
        {0: range(40, 60), 1: range(70, 170), 2: range(250, CLIPS)},
        {0: range(100, CLIPS), 1: range(200, CLIPS)},
    ],
    ids=["whole", "stopped", "started late", "skipped", "each skipped", "two stopped"],
)
def test_a_joined_text_merges_about_as_well_as_its_clips(clips, lacking):
    answers, truths = clips
    answers = answers.assign(turn=answers.groupby("task").cumcount())
    answers = answers[
        [task not in lacking.get(turn, ()) for task, turn in answers[["task", "turn"]].to_numpy()]
    ]
    truth, whole = pd.Series([" ".join(truths)]), joined(answers)
    # Clips too short to be cut. One of a single sentence would give away where that starts and ends.
    uncut = answers.groupby([answers["task"] // 5, "turn"])["text"].agg(" ".join).reset_index()
    by_clip = pooled_wer(truth, pd.Series([" ".join(crowdtext.merge(uncut[["task", "text"]])["text"])]))
    assert pooled_wer(truth, whole["text"]) <= 1.15 * by_clip
    assert whole["confidence"].item() < 0.001


def test_a_passage_that_one_of_three_made_up_is_left_out_with_a_warning(clips, caplog):
    words = " ".join(clips[1]).split()
    invented = [*words[:500], *random.Random(0).choices(["foo", "bar", "baz"], k=300), *words[500:]]
    result = crowdtext.merge(pd.DataFrame({"task": 0, "text": map(" ".join, (words, words, invented))}))
    assert (result["text"].item().split(), result["agreeing"].item()) == (words, 2)
    assert result["expected_errors"].item() > 90
    assert "Left out a passage" in caplog.text


def test_lines_survive_the_cuts():
    text = "\n".join(f"Speaker {line % 2}: it is a well-known fact, no. {line}." for line in range(100))
    typed = [text, text.replace("fact", "fat", 30), text[: len(text) // 2].replace(",", "")]
    assert crowdtext.merge(pd.DataFrame({"task": 0, "text": typed}))["text"].item() == text


@pytest.mark.parametrize(
    ("stops", "mark"),
    [((100, 120), ""), ((200, 200), ""), ((200, 200), " [inaudible]"), ((0, 0), "[inaudible]")],
)
def test_the_one_worker_who_went_on_is_believed(clips, stops, mark):
    words = " ".join(clips[1]).split()[:400]
    typed = [" ".join(words), *(" ".join(words[:stop]) + mark for stop in stops)]
    assert crowdtext.merge(pd.DataFrame({"task": 0, "text": typed}))["text"].item() == typed[0]


def test_an_unrelated_answer_is_searched_ever_more_rarely(monkeypatch):
    searches, search = [], cuts._after_a_skip
    monkeypatch.setattr(cuts, "_after_a_skip", lambda *where: searches.append(1) or search(*where))
    cuts.cut_points([list(range(13_000))] * 2 + [list(range(-13_000, 0))])
    assert 0 < len(searches) <= 7  # Of 64 windows.

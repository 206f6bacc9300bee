"""A few true texts expose workers who agree on wrong answers, and accuse no honest crowd."""

import random

import pandas as pd
import pytest

from crowdtext import InputError
from crowdtext.aggregation import Fast, Vote, awacc, read_answers, read_texts
from crowdtext.aggregation.review.workers import worker_table
from crowdtext.sample import FOLDER

SENTENCES = read_texts(FOLDER / "truths.csv").tolist()
WORDS = sorted({word for text in SENTENCES for word in text.split()})
KINDS = {
    "sentences": lambda draw: " ".join(draw.sample(SENTENCES, 2)),
    "codes": lambda draw: "".join(draw.choices("ABCDEFGHJK23456789", k=6)),
    "labels": lambda draw: draw.choice(["yes", "no"]),
}


def mistaken(text, draw):
    if " " not in text:
        return {"yes": "no", "no": "yes"}.get(text) or KINDS["codes"](draw)
    words = text.split()
    for at in draw.sample(range(len(words)), 2):
        words[at] = draw.choice(WORDS)
    return " ".join(words)


def crowd(kind, ring, honest, slips=0.1, tasks=60):
    """The `ring` pastes one wrong answer. The others slip now and then, each in their own way."""
    draw, rows = random.Random(0), []
    truths = pd.Series([KINDS[kind](draw) for _ in range(tasks)])
    for task, truth in truths.items():
        wrong = mistaken(truth, draw)
        rows += [(task, f"ring {at}", wrong) for at in range(ring)]
        rows += [
            (task, f"honest {at}", mistaken(truth, draw) if draw.random() < slips else truth)
            for at in range(honest)
        ]
    return pd.DataFrame(rows, columns=["task", "worker", "text"]), truths


@pytest.mark.parametrize("kind", KINDS)
def test_five_true_texts_expose_a_colluding_majority(kind):
    answers, truths = crowd(kind, ring=4, honest=3)
    by_heads, after = Vote(as_typed=True).fit(answers), Fast(as_typed=True).fit(answers, truths[:5])
    assert (by_heads.texts_ == truths)[5:].mean() < 0.5
    assert (after.texts_ == truths)[5:].mean() > 0.9
    table = worker_table(answers, after, truths[:5])
    assert set(table["worker"][table["flag"].str.contains("shares")]) == {f"ring {at}" for at in range(4)}
    assert set(after.tasks_["answers"]) == {7}


def test_more_true_texts_expose_a_ring_that_is_often_honest():
    answers, truths = crowd("codes", ring=3, honest=2, slips=0.02, tasks=120)
    answers["text"] = answers["text"].mask(answers["task"] % 5 > 1, answers["task"].map(truths))
    assert (Fast(as_typed=True).fit(answers, truths[:20]).texts_ == truths).mean() > 0.95


def test_a_member_who_met_no_true_text_is_found_and_a_ring_alone_has_one_vote():
    answers, truths = crowd("codes", ring=4, honest=2)
    answers = answers[(answers["worker"] != "ring 3") | (answers["task"] >= 5)]
    answers = answers[answers["worker"].str.startswith("ring") | (answers["task"] != 59)]
    fitted = Fast(as_typed=True).fit(answers, truths[:5].rename(str))
    assert fitted.workers_["colluding"].tolist() == [False] * 2 + [True] * 4
    assert fitted.texts_[59]
    assert fitted.confidences_[59] < fitted.confidences_.median()


@pytest.mark.parametrize("kind", KINDS)
def test_correcting_only_an_honest_crowds_mistakes_changes_no_other_text(kind):
    answers, truths = crowd(kind, ring=0, honest=5, slips=0.3, tasks=120)
    before = Fast(as_typed=True).fit(answers)
    after = Fast(as_typed=True).fit(answers, truths[before.texts_ != truths])
    pd.testing.assert_frame_equal(after.tasks_, before.tasks_)


def test_skill_is_measured_against_true_texts_and_without_them_nothing_changes():
    answers, truths = read_answers(FOLDER / "answers.csv"), read_texts(FOLDER / "truths.csv")
    plain, empty, told = (Fast().fit(answers, known) for known in (None, truths[:0], truths))
    pd.testing.assert_frame_equal(empty.tasks_, plain.tasks_)
    assert list(empty.workers_) == ["answers", "skill"]
    assert awacc(truths, told.texts_) >= awacc(truths, plain.texts_)
    pair = pd.DataFrame({"task": 1, "worker": list("abc"), "text": ["a cat", "a cat", "A hat!"]})
    assert Fast().fit(pair, pd.Series({1: "A hat."})).skills_.tolist() == [0.5, 0.5, 1]


def test_true_texts_for_other_tasks_are_refused():
    with pytest.raises(InputError, match="same ids"):
        Fast().fit(pd.DataFrame({"task": ["a"], "text": "go"}), pd.Series({"a.wav": "go"}))

"""Recognisers' texts, checked by a made-up listener that is sure of its own."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crowdtext.aggregation import Fast, normalise
from crowdtext.merging.scoring.recording import ear
from crowdtext.merging.scoring.recording.edits import Hearing, scorable, words_of
from crowdtext.merging.scoring.recording.twins import find_twins
from crowdtext.merging.scoring.recording.verdicts import Verdict

START = "We set sail at dawn with all our men and"


def hearing(text, answers=()):
    words = words_of(text)
    gains = {place: -12.0 for answer in answers for place in scorable(words, words_of(answer))}
    return Hearing(words, np.full(len(words.keys), -0.01), gains)


@pytest.fixture
def merge(tmp_path, monkeypatch):
    monkeypatch.setattr(ear, "checked_folder", lambda model: None)
    (tmp_path / "call.wav").touch()

    def merge(heard, *texts):
        monkeypatch.setattr(ear, "hear", lambda *_: {"call": hearing(heard, texts)})
        answers = pd.DataFrame({"task": "call", "worker": [*"abcd"][: len(texts)], "text": texts})
        return Fast(as_typed=True, audio=heard and tmp_path).fit(answers.assign(recogniser=True))

    return merge


@pytest.mark.parametrize(
    ("typed", "heard", "written"),
    [
        ("we didn't pay $21 for the bote.", "we didn't pay $21 for the boat.", None),
        ("we couldn't pay.", "we didn't pay.", None),
        ("they're boat sank.", "their boat sank.", None),
        ("we were late.", "we weren't late.", None),
        ("we didn't pay.", "we didn't even pay.", None),
        ("we didn't pay $21.", "we did not pay twenty one dollars.", "we didn't pay $21."),
        ("um, I, I don't, I don't know.", "I don't know.", "um, I, I don't, I don't know."),
    ],
)
def test_the_sound_changes_words_and_not_their_style(merge, typed, heard, written):
    merged = merge(f"{START} {heard}", f"{START} {typed}")
    assert merged.texts_["call"] == f"{START} {written or heard}"


def test_the_listener_needs_a_system_on_its_side_against_two(merge):
    wrong, right, other = (f"{START} the {word} sank." for word in ("bolt", "boat", "goat"))
    assert merge(right, wrong, wrong, other).texts_["call"] == wrong
    assert merge(right, wrong, wrong, right.replace("sail at dawn", "sale a down")).texts_["call"] == right


def test_in_talk_the_listeners_agreement_makes_no_word_surer(merge):
    heard = " ".join(f"{START} {count} oars." for count in range(10))
    texts = [heard.replace("oars", "um oars").replace(*pair) for pair in (("sail", "sale"), ("men", "man"))]
    heard_too, alone = [
        merge(each, texts[0], *texts).words_.query("word == 'dawn'") for each in (heard, None)
    ]
    assert heard_too["confidence"].max() <= alone["confidence"].max() < 0.95


def test_a_system_without_small_letters_lends_no_capitals(merge):
    texts = [f"{START} Anna left.", f"{START} Hannah left.".upper()]
    assert merge(f"{START} Hannah left.", *texts).texts_["call"] == f"{START} Hannah left."
    assert merge(None, "So I left.", *["SO THEN I LEFT"] * 2).texts_["call"] == "So then I left."
    assert merge(None, "SO I LEFT", "SO I LEFT").texts_["call"] == "SO I LEFT"


def test_a_twin_adds_no_evidence_to_the_listeners(merge, monkeypatch, caplog):
    seen, settle = [], ear.settle
    monkeypatch.setattr(ear, "settle", lambda task, *rest: seen.append(task) or settle(task, *rest))
    said = " ".join(
        f"{START} {word} came." for word in ["rain", "snow", "fog", "wind", "night", "hail", "frost"]
    )
    others = [said.replace("sail", "sale"), said.replace("dawn", "down"), said.replace("men", "man")]
    merge(said, *others)
    assert not caplog.text
    merge(said, *others, said.upper())
    assert "'d' wrote nearly what" in caplog.text
    assert sorted(each.text for each in seen[1].answers) == sorted(others)


@pytest.mark.parametrize(
    ("errors", "twins"),
    [
        ([10, 70, 200], [0]),
        ([0, 5, 70], [0, 1]),
        ([0, 0], [0, 1]),
        ([15, 20, 25], []),
        ([60, 70, 300], []),
    ],
)
def test_twins_are_much_nearer_to_the_listener_than_other_systems(errors, twins):
    texts = [" ".join(["cat"] * count + ["dog"] * (1000 - count)) for count in errors]
    answers = pd.DataFrame({"task": 0, "worker": range(len(texts)), "typed": texts})
    assert find_twins(answers, {0: hearing("dog " * 1000)}) == twins


TOKENS = st.sampled_from(
    [
        "we",
        "We're",
        "don't",
        "do",
        "not",
        "$21",
        "21",
        "twenty-one",
        "um,",
        "OK.",
        "Dr.",
        "boat",
        "can't",
        "[music]",
        "Q3",
    ]
)
TEXTS = st.lists(TOKENS, min_size=1, max_size=6).map(lambda own: " ".join([START, *own]))


@settings(max_examples=30, deadline=None, suppress_health_check=list(HealthCheck), derandomize=True)
@given(TEXTS, st.lists(TEXTS, min_size=1, max_size=3), st.booleans())
def test_any_verdict_is_written_whole(merge, monkeypatch, heard, texts, yields):
    def settle(task, *_):
        chosen = [each.allowed.index(True) if yields else 1 for each in task.disputes]
        return Verdict(chosen, np.full(len(chosen), 0.5), task.sureness)

    monkeypatch.setattr(ear, "settle", settle)
    merged = merge(heard, *texts)
    assert normalise(" ".join(merged.words_["word"])) == normalise(merged.texts_["call"])
    assert yields or merged.texts_["call"] == merge(None, *texts).texts_["call"]

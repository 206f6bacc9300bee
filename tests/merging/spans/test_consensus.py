"""The consensus of marked spans, through `crowdtext.merge`."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from crowdtext import InputError, merge
from crowdtext.formats.spans.spans import MarkedText
from crowdtext.merging.spans.candidates import Candidates
from crowdtext.merging.spans.marks import Marks
from tools.consensus.crowds import simulated
from tools.consensus.scores import by_majority, by_model, f1_scores


def agreed(text, *answers):
    """Each answer is a list of (phrase, label)."""
    spans = [
        [(text.index(words), text.index(words) + len(words), label) for words, label in own]
        for own in answers
    ]
    table = merge(pd.DataFrame({"task": 1, "text": text, "worker": range(len(spans)), "spans": spans}))
    return [(text[span["start"] : span["end"]], span["label"]) for span in table["spans"][0]]


ANN, ROME, NEW_YORK = ("Ann Lee", "PER"), ("Rome", "LOC"), ("New York", "LOC")


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([[ANN, ROME], [ANN], [ANN]], [ANN]),
        ([[ANN, ROME], [ROME], []], [ROME]),
        ([[ROME], [], []], []),
        ([[], [], []], []),
        ([[ROME], [("Rome", "ORG")], [ROME]], [ROME]),
        ([[NEW_YORK], [("New York City", "LOC")], [NEW_YORK]], [NEW_YORK]),
        ([[NEW_YORK], [("New York City", "LOC")], []], [NEW_YORK]),
        ([[ANN], [ANN], [("Ann", "PER"), ("Lee", "PER")]], [ANN]),
        ([[ANN], *[[("Ann", "PER"), ("Lee", "PER")]] * 2], [("Ann", "PER"), ("Lee", "PER")]),
        ([[ANN, ROME], [ANN]], [ANN, ROME]),
        ([[ANN, ROME]], [ANN, ROME]),
    ],
)
def test_a_tiny_file_follows_the_majority(answers, expected):
    assert agreed("Ann Lee left Rome for New York City.", *answers) == expected


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("👍🏽 so\r\nbig  sale!", "big  sale"),
        ("昨日東京へ行った。", "東京"),
        ("서울에서 왔어요.", "서울"),
        ("ذهبت بالقاهرة أمس.", "القاهرة"),
        ("वह दिल्ली गया।", "दिल्ली"),
        ("A London-based firm, it’s said.", "London"),
        ("Ann O’Neil’s cafe\u0301, or so.", "O’Neil’s cafe\u0301"),
        ("In the U.S. , they say .", "U.S."),
    ],
)
def test_offsets_are_exact_in_any_script_and_inside_words(text, phrase):
    assert agreed(text, [(phrase, "X")], [(phrase, "X")], []) == [(phrase, "X")]


def test_a_careless_selection_counts_for_its_whole_word():
    assert agreed("We left Rome today.", [("Rom", "LOC")], [(" Rome ", "LOC")], []) == [ROME]


def test_nested_spans_are_kept_if_most_mark_them():
    bank, china = ("Bank of China", "ORG"), ("China", "LOC")
    text = "The Bank of China said so."
    assert agreed(text, [bank, china], [china], [bank]) == [bank, china]
    assert agreed(text, [bank, china], [bank], [bank]) == [bank]
    assert agreed(text, [china, ("China", "ORG")], [china], [china, china]) == [china]


def test_spans_that_overlap_without_end_are_refused():
    with pytest.raises(InputError, match="overlap more than 20 deep"):
        agreed("a b", [("a", str(label)) for label in range(30)])


def test_probabilities_and_the_best_choice_are_those_of_listing_every_choice():
    answers = {"a": [(0, 3, "X"), (4, 7, "X")], "b": [(2, 5, "X"), (10, 11, "Y")], "c": [(6, 9, "Y")]}
    candidates = Candidates(Marks([MarkedText("1", "a b c d e f", answers)]))
    scores = np.random.default_rng(0).normal(size=len(candidates.start))
    choices = [
        list(some)
        for size in range(5)
        for some in combinations(range(len(scores)), size)
        if all(candidates.end[one] <= candidates.start[two] for one, two in combinations(some, 2))
    ]
    odds = np.exp([scores[some].sum() for some in choices])
    expected = [odds[[at in some for some in choices]].sum() / odds.sum() for at in range(len(scores))]
    assert candidates.probabilities(scores) == pytest.approx(expected)
    assert np.flatnonzero(candidates.best(scores)).tolist() == choices[odds.argmax()]


@pytest.fixture(scope="module")
def long_spans():
    crowd = simulated(seed=100, texts=120, workers=100)
    return SimpleNamespace(crowd=crowd, found=by_model(crowd))


def test_the_model_beats_the_majority_on_long_spans(long_spans):
    ours, majority = (
        f1_scores(long_spans.crowd, each) for each in (long_spans.found, by_majority(long_spans.crowd))
    )
    assert all(ours[name] > majority[name] + 8 for name in ("span F1", "word F1"))


def test_confidences_are_about_as_high_as_spans_are_right(long_spans):
    found, true = long_spans.found, long_spans.crowd.truths[0]
    is_right = pd.Series([span in true for span in found])
    confidences = pd.Series(found.values())
    for half in (confidences < confidences.median(), confidences >= confidences.median()):
        assert is_right[half].mean() == pytest.approx(confidences[half].mean(), abs=0.15)


def test_two_careful_annotators_outvote_three_who_click_at_random():
    rng, rows = np.random.default_rng(0), []
    for task in range(150):
        start = 2 * int(rng.integers(20))
        for worker in range(5):
            own = start if worker < 2 else 2 * int(rng.integers(20))
            rows.append((task, "x " * 25, worker, [(own, own + 5, "A")], start))
    answers = pd.DataFrame(rows, columns=["task", "text", "worker", "spans", "start"])
    true = [[(start, start + 5)] for start in answers["start"][::5]]

    def right(method):
        found = ([(span["start"], span["end"]) for span in own] for own in merge(answers, method)["spans"])
        return np.mean([one == other for one, other in zip(found, true, strict=True)])

    assert right("fast") > 0.95
    assert right("vote") < 0.5

"""`fast` and `best` beside plain votes, on simulated crowds that they were not trained on."""

import pandas as pd
import pytest

from crowdtext.aggregation import Best, Fast, Majority, Rover, awacc
from crowdtext.evaluation.word_errors import accuracy_by_task
from crowdtext.sample.crowds import kinds, simulate_crowd

KINDS = kinds()
# Voters, the share of spammers, and whether the file names its workers.
CROWDS = [(2, 0.3, True), (3, 0, True), (5, 0.3, False), (7, 0.3, True), (15, 0, False)]


def check(method, name, words, voters, spammers, has_ids):
    """On about this many true `words`."""
    length = simulate_crowd(KINDS[name], 10, 1).truths.str.split().str.len().mean()
    tasks = min(max(int(words / length), 4), 400 if voters < 7 else 100)
    answers, truths = simulate_crowd(KINDS[name], tasks, voters, spammers=spammers, seed=voters)
    answers = answers if has_ids else answers.drop(columns="worker")
    fitted = method.fit(answers)
    accuracy = accuracy_by_task(truths, fitted.texts_)
    assert (
        accuracy.mean() >= max(awacc(truths, plain().fit_predict(answers)) for plain in (Majority, Rover)) - 1
    )
    is_right = accuracy[fitted.confidences_ >= 0.9] == 100
    assert is_right.sum() >= 0.9 * len(is_right) - 1  # One miss among a few sure answers says nothing.


@pytest.mark.parametrize("crowd", CROWDS)
@pytest.mark.parametrize("name", KINDS)
def test_fast(name, crowd):
    check(Fast(), name, 2400 / crowd[0], *crowd)


@pytest.fixture(scope="module")
def best():
    return Best()


@pytest.mark.parametrize("crowd", CROWDS[1:2])
@pytest.mark.parametrize("name", KINDS)
def test_best(best, name, crowd):
    check(best, name, 600, *crowd)


@pytest.mark.parametrize(
    "tasks",
    [
        [["XK7Q9"] * 3 + ["no idea"] * 2],
        [
            ["no speech", "no speech", f"there is only {each} here"]
            for each in ("music", "wind", "noise", "rain")
        ],
        [
            ["xylophagus ater"] * 3 + ["i do not know it"] * 2,
            *([f"we saw {n} of them there"] * 5 for n in range(5)),
        ],
    ],
)
def test_a_majority_of_codes_or_stock_replies_stands(tasks):
    rows = [(task, text) for task, texts in enumerate(tasks) for text in texts]
    texts = Fast().fit_predict(pd.DataFrame(rows, columns=["task", "text"]))
    assert texts.tolist() == [each[0].lower() for each in tasks]


def test_confidence_follows_the_share_of_right_labels():
    answers, truths = simulate_crowd(KINDS["Yes or no"], 2000, 3, even=True)
    fast = Fast().fit(answers)
    # At 20% errors, three who agree are right 64 times in 65, and two against one 4 times in 5.
    by_vote = fast.confidences_.groupby(fast.tasks_["agreeing"]).mean()
    assert by_vote.tolist() == pytest.approx([4 / 5, 64 / 65], abs=0.07)
    assert fast.tasks_["expected_errors"].mean() == pytest.approx((fast.texts_ != truths).mean(), abs=0.05)

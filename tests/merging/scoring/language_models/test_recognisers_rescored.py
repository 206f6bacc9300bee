"""`best` on recognisers' texts, with the real small language model."""

import pandas as pd
import pytest

from crowdtext import InputError, merge
from crowdtext.aggregation import Best, Fast

CALLS = {
    "misheard": [
        f"We didn't earn $2 per diluted {word} this quarter." for word in ("chair", "share", "chair")
    ],
    "repeat": ["Um, I, I think it's fine.", "Um, I, I think it's fine.", "I think it's fine."],
    "false start": ["Do you, was there any blood?", "Do you, was there any blood?", "Was there any blood?"],
    "nobody's word": [
        f"The priest knelt at the {word} and prayed." for word in ("alter", "halter", "falter")
    ],
}


@pytest.fixture(scope="module")
def merged():
    answers = (
        pd.DataFrame(CALLS).reset_index(names="worker").melt("worker", var_name="task", value_name="text")
    )
    methods = Fast(as_typed=True), Best(as_typed=True, large=False)
    return [each.fit(answers.assign(recogniser=True)).tasks_ for each in methods]


def test_a_mishearing_gives_way_and_stays_in_doubt(merged):
    voted, rescored = (each.loc["misheard"] for each in merged)
    assert voted["text"] != rescored["text"] == CALLS["misheard"][1]
    assert rescored["confidence"] < 0.9


@pytest.mark.parametrize("call", ["repeat", "false start"])
def test_talk_is_not_smoothed(merged, call):
    assert merged[1].loc[call, "text"] == CALLS[call][0]
    assert merged[1].loc[call, "confidence"] == pytest.approx(merged[0].loc[call, "confidence"], abs=0.01)


def test_no_word_is_proposed(merged):
    assert merged[1].loc["nobody's word", "text"] in CALLS["nobody's word"]


def test_a_model_of_ones_own_is_refused():
    with pytest.raises(InputError, match="Leave out --model"):
        merge(pd.DataFrame({"task": 0, "text": CALLS["repeat"], "recogniser": True}), model="mine")

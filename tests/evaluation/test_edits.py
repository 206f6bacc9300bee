import random

import pytest
from rapidfuzz.distance import Levenshtein

from crowdtext.evaluation import edits as module
from crowdtext.evaluation.edits import edits, pieces


def misread(rng, truth, rate):
    return "".join(rng.choice(["", "a", each + "b", "ca"]) if rng.random() < rate else each for each in truth)


@pytest.mark.parametrize("length", [700, 1500, 2500, 5000, 12_000])
@pytest.mark.parametrize("rate", [0.001, 0.03, 0.3])
def test_ties_are_settled_as_in_the_call_that_jiwer_makes(length, rate):
    rng = random.Random(length)
    for _ in range(3):
        truth = "".join(rng.choices("abc", k=length))
        text = misread(rng, truth, rate)[: rng.choice([None, None, 900])]
        assert edits(truth, text) == Levenshtein.editops(truth, text).as_list()


@pytest.mark.parametrize("seed", range(3))
def test_a_long_text_in_pieces_has_the_very_edits_of_the_whole(seed, monkeypatch):
    monkeypatch.setattr(module, "PIECE", 40_000)
    rng = random.Random(seed)
    truth = "".join(rng.choices("abcdef ", k=90_000))
    text, at = misread(rng, truth, 0.025), rng.randrange(80_000)
    text = text[:at] + rng.choice(["", text[at - 100 : at]]) + text[at + rng.choice([0, 50]) :]
    assert len(list(pieces(truth, text))) > 1
    assert edits(truth, text) == Levenshtein.editops(truth, text).as_list()

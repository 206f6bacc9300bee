import random

import pytest
from rapidfuzz.distance import Levenshtein

from crowdtext.evaluation import pieces as cutting


@pytest.mark.parametrize("seed", range(20))
def test_the_pieces_edits_add_up_to_those_of_the_whole(seed, monkeypatch):
    monkeypatch.setattr(cutting, "PIECE", 500)
    monkeypatch.setattr(cutting, "FEW_ERRORS", 10)
    rng = random.Random(seed)
    truth = "".join(rng.choices("abcdefgh ", k=10_000))
    text = "".join(rng.choice(["", "x", each + "y"]) if rng.random() < 0.01 else each for each in truth)
    at = rng.randrange(9000)
    text = text[:at] + rng.choice(["", text[at - 100 : at]]) + text[at + rng.choice([0, 50]) :]
    found = cutting.pieces(truth, text)
    assert len(found) > 1
    assert list(map("".join, zip(*found, strict=True))) == [truth, text]
    assert sum(Levenshtein.distance(*pair) for pair in found) == Levenshtein.distance(truth, text)

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtext.emphasis import match
from crowdtext.emphasis.metrics import match_by_sentence, match_contributions


def test_worked_example_with_a_tie_and_a_short_sentence():
    gold = pd.DataFrame({"sentence": [0, 0, 0, 0, 1, 1], "emphasis": [0.9, 0.5, 0.5, 0.1, 0.2, 0.8]})
    scores = [0.3, 0.1, 0.9, 0.2, 0.1, 0.6]
    np.testing.assert_allclose(match_by_sentence(gold, scores), [[0, 1, 2 / 3, np.nan], [1, *[np.nan] * 3]])
    assert match(gold, scores) == pytest.approx((1 / 2 + 1 + 2 / 3) / 3)


def plain_match(sentences):
    by_size = []
    for m in range(1, 5):
        shares = []
        for words in (words for words in sentences if len(words) > m):
            last = sorted((gold for gold, _ in words), reverse=True)[m - 1]
            wanted = {at for at, (gold, _) in enumerate(words) if gold >= last}
            picked = sorted(range(len(words)), key=lambda at: -words[at][1])[:m]
            shares.append(len(wanted.intersection(picked)) / m)
        by_size += [np.mean(shares)] if shares else []
    return np.mean(by_size)


@given(
    st.lists(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 9)), min_size=2, max_size=8), min_size=1)
)
def test_match_equals_the_definition(sentences):
    rows = [(number, *word) for number, words in enumerate(sentences) for word in words]
    gold = pd.DataFrame(rows, columns=["sentence", "emphasis", "score"])
    assert match(gold, gold["score"]) == pytest.approx(plain_match(sentences))
    assert match_contributions(gold, gold["score"]).mean() == pytest.approx(plain_match(sentences))

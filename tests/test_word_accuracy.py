import jiwer
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtext.aggregation import awacc, wer
from crowdtext.aggregation.metrics import word_accuracy

sentences = st.lists(st.sampled_from(["a", "b", "it's", "dawn"]), min_size=1, max_size=8).map(" ".join)


@given(sentences, sentences)
def test_scores_agree_with_jiwer(truth, text):
    truths, texts, expected = pd.Series([truth]), pd.Series([text]), jiwer.wer(truth, text)
    assert wer(truths, texts) == pytest.approx(100 * expected)
    assert awacc(truths, texts) == pytest.approx(100 * max(0, 1 - expected))


def test_tasks_count_alike_and_a_missing_one_scores_zero():
    truths = pd.Series({"short": "a b", "long": "a b c d e f", "missing": "a"})
    texts = pd.Series({"long": "A b, c d e f.", "short": "a x", "extra": "z"})
    assert awacc(truths, texts) == pytest.approx((50 + 100 + 0) / 3)
    assert wer(truths, texts) == pytest.approx((50 + 0 + 100) / 3)


def test_empty_truth():
    assert (word_accuracy("", ""), word_accuracy("", "a")) == (100, 0)
    assert wer(pd.Series([""]), pd.Series(["a b"])) == 200


def test_as_typed_counts_case_and_punctuation():
    assert word_accuracy("we sail at dawn", "We sail at dawn.", as_typed=True) == 50


def test_chinese_is_scored_by_character():
    assert word_accuracy("今天很好", "今天不好") == 75

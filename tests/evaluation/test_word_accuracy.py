import random

import jiwer
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtext import InputError
from crowdtext.aggregation import awacc, wer
from crowdtext.evaluation.word_errors import accuracy_by_task, cer, error_counts, pooled_wer, word_accuracy

sentences = st.lists(st.sampled_from(["a", "b", "it's", "dawn"]), min_size=1, max_size=8).map(" ".join)
typed = st.lists(st.sampled_from(["a", "A", "b,", "b", "Dawn.", "dawn", "é", "", "!"]), max_size=8).map(
    " ".join
)
PLAIN = jiwer.Compose(
    [jiwer.ToLowerCase(), jiwer.RemovePunctuation(), jiwer.RemoveMultipleSpaces(), jiwer.Strip()]
)
METRICS = [awacc, wer, accuracy_by_task, pooled_wer, cer, error_counts]


def counts_of(output):
    length = output.hits + output.substitutions + output.deletions
    return output.substitutions, output.deletions, output.insertions, length


@given(sentences, sentences)
def test_scores_agree_with_jiwer(truth, text):
    truths, texts, expected = pd.Series([truth]), pd.Series([text]), jiwer.wer(truth, text)
    assert wer(truths, texts) == pytest.approx(100 * expected)
    assert awacc(truths, texts) == pytest.approx(100 * max(0, 1 - expected))


@given(st.lists(st.tuples(typed, typed), min_size=1, max_size=4), st.booleans())
def test_pooled_scores_and_counts_agree_with_jiwer(pairs, as_typed):
    truths, texts = map(pd.Series, zip(*pairs, strict=True))
    sides = [list(side) if as_typed else PLAIN(list(side)) for side in (truths, texts)]
    words, characters = jiwer.process_words(*sides), jiwer.process_characters(*sides)
    assert error_counts(truths, texts[::-1], as_typed=as_typed) == counts_of(words)
    assert error_counts(truths, texts, characters=True, as_typed=as_typed) == counts_of(characters)
    assert pooled_wer(truths, texts, as_typed=as_typed) == pytest.approx(100 * words.wer)
    assert cer(truths, texts, as_typed=as_typed) == pytest.approx(100 * characters.cer)


def test_counts_on_a_long_text_agree_with_jiwer():
    rng, vocabulary = random.Random(0), ["we", "sail", "at", "dawn", "a", "sale", "down"]
    words = rng.choices(vocabulary, k=10_000)
    heard = [[word] if rng.random() < 0.8 else rng.choices(vocabulary, k=rng.randrange(3)) for word in words]
    truth, text = " ".join(words), " ".join(word for some in heard for word in some)
    truths, texts = pd.Series([truth]), pd.Series([text])
    assert error_counts(truths, texts) == counts_of(jiwer.process_words(truth, text))
    assert wer(truths, texts) == pytest.approx(100 * jiwer.wer(truth, text))
    assert error_counts(truths, texts, characters=True) == counts_of(jiwer.process_characters(truth, text))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("true_ids", "ids", "message"),
    [
        (["1", "2"], [2, 3], "like '2', and the predictions like 2. One side's ids are numbers.*dtype=str.$"),
        ([7], ["007"], "are numbers.*differ in zero padding:"),
        (["7"], ["7.0"], "differ in zero padding:"),
        (["clip_7"], ["clip_007"], "differ in zero padding:"),
        (["x", "Clip"], ["y", "clip"], "like 'Clip', and the predictions like 'clip'. They differ in case:"),
        (["a.wav"], ["a.mp3"], "differ in file endings:"),
        (["a"], ["audio/A.wav "], "differ in outer spaces and case and folders and file endings:"),
        (["a"], ["b"], "like 'a', and the predictions like 'b'. Use the same task ids"),
        ([], ["a"], "no true texts"),
        (["a"], [], "no predictions"),
    ],
)
def test_ids_that_never_meet_are_refused_with_the_cause(metric, true_ids, ids, message):
    with pytest.raises(InputError, match=message):
        metric(pd.Series("go", true_ids), pd.Series("go", ids))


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

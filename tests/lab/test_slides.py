import pandas as pd
import pytest

from crowdtext.lab.slides import load_slides, with_mean_emphasis, worth_ranking
from crowdtext.sample import sample_for


def test_a_slide_is_in_one_part_and_each_of_its_lines_is_a_sentence():
    parts = load_slides(sample_for)
    assert [words["slide"].nunique() for words in parts.values()] == [2, 2, 16]
    words = pd.concat(parts.values())
    assert words.groupby("slide")["sentence"].nunique().tolist() == [3] * 20


def test_only_long_enough_sentences_with_a_favourite_word_are_ranked():
    votes = [[0, 0, 0, 0, 0.25], [0, 0, 0, 1], [0.125] * 5]
    words = pd.DataFrame({"sentence": range(3), "emphasis": votes}).explode("emphasis")
    assert worth_ranking(words)["sentence"].tolist() == [0] * 5


def test_odds_are_multiplied_alike():
    words = pd.DataFrame({"emphasis": [0, 0.25, 0.5, 1]})  # Odds of 1/3 and 1 become 1 and 3.
    assert with_mean_emphasis(words, 2.25 / 4)["emphasis"].tolist() == pytest.approx([0, 0.5, 0.75, 1])

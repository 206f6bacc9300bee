import numpy as np
import pandas as pd
import pytest

from crowdtext.evaluation.entities import entities, entity_counts, entity_f1, f1_contributions


def test_an_entity_begins_at_b_or_where_the_type_changes():
    tags = ["I-PER", "I-PER", "B-PER", "I-LOC", "O", "I-LOC"]
    assert entities(tags) == {(0, 2, "PER"), (2, 3, "PER"), (3, 4, "LOC"), (5, 6, "LOC")}


def test_only_whole_entities_count_and_none_crosses_sentences():
    words = pd.DataFrame({"sentence": [0, 0, 0, 1, 1], "tag": ["B-ORG", "I-ORG", "B-PER", "B-PER", "O"]})
    counts = entity_counts(words, ["B-ORG", "O", "B-PER", "I-PER", "B-LOC"])
    assert counts.to_dict("list") == {"true": [2, 1], "found": [2, 2], "right": [1, 1]}
    assert entity_f1(counts) == pytest.approx(100 * 4 / 7)


def test_the_contributions_give_the_error_that_a_bootstrap_does():
    rng = np.random.default_rng(0)
    right = rng.poisson(rng.uniform(1, 9, 80))
    counts = pd.DataFrame(
        {"true": right + rng.poisson(3, 80), "found": right + rng.poisson(1, 80), "right": right}
    )
    resampled = [entity_f1(counts.iloc[rng.integers(80, size=80)]) for _ in range(500)]
    assert f1_contributions(counts).mean() == pytest.approx(entity_f1(counts))
    assert f1_contributions(counts).std() / 80**0.5 == pytest.approx(np.std(resampled), rel=0.1)

"""The consensus of the CoNLL crowd, on the half that it was designed on."""

import os

import pytest

from tools.consensus.crowds import conll
from tools.consensus.scores import by_majority, by_model, f1_scores


@pytest.mark.skipif(not os.environ.get("CROWDTEXT_DATA"), reason="CROWDTEXT_DATA is not set")
def test_entity_f1_on_the_val_half():
    crowd = conll("val")
    assert f1_scores(crowd, by_model(crowd))["span F1"] > 81
    assert f1_scores(crowd, by_majority(crowd))["span F1"] == pytest.approx(68.6, abs=0.1)

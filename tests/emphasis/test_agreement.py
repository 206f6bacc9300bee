from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from crowdtext import InputError
from crowdtext.emphasis import agreement
from crowdtext.emphasis.agreement import lights_kappa, pairwise_kappa
from crowdtext.formats.spans.semeval import MISSING


@pytest.mark.parametrize("missing_share", [0, 0.4])
@pytest.mark.parametrize("at_once", [3, 100])
def test_lights_kappa_is_the_mean_of_scikit_learns(missing_share, at_once, monkeypatch):
    monkeypatch.setattr(agreement, "KAPPAS_AT_ONCE", at_once)
    rng = np.random.default_rng(0)
    tags = np.where(
        rng.random((200, 5)) < 0.5, rng.integers(3, size=(200, 1)), rng.integers(3, size=(200, 5))
    )
    tags[rng.random(tags.shape) < missing_share] = MISSING
    pairs = [tags[:, pair] for pair in combinations(range(5), 2)]
    expected = [cohen_kappa_score(*pair[(pair != MISSING).all(axis=1)].T) for pair in pairs]
    assert lights_kappa(tags) == pytest.approx(np.mean(expected))
    by_pair = pairwise_kappa(tags)
    assert by_pair[np.triu_indices(5, 1)] == pytest.approx(expected)
    np.testing.assert_array_equal(by_pair, by_pair.T)
    assert np.isnan(by_pair.diagonal()).all()


@pytest.mark.parametrize(
    "tags", [[[2, 2], [2, 2]], [[0], [2]], [[0, MISSING], [MISSING, 2]], [[MISSING, MISSING]]]
)
def test_an_undefined_kappa_is_an_error_not_nan(tags):
    with pytest.raises(InputError, match="Kappa is undefined"):
        lights_kappa(np.array(tags))

"""Agreement and the crowd layer, when each annotator saw only some texts."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import cohen_kappa_score

from crowdtext import InputError
from crowdtext.emphasis import overlap, read_highlights
from crowdtext.emphasis.agreement import AnnotatorPairs
from crowdtext.emphasis.crowd_layer import CrowdLayer
from crowdtext.emphasis.overlap import Agreement


def simulated(texts, seed):
    """One row a label. Two to four of five annotators see a text, and annotator "4" marks at random."""
    rng, rows = np.random.default_rng(seed), []
    for text in range(texts):
        truth = rng.random(6) < 0.4
        for name in sorted(rng.choice(5, rng.integers(2, 5), replace=False)):
            own = truth ^ (rng.random(6) < (0.5 if name == 4 else 0.1))
            rows += [(text, word, str(name), "OB"[int(each)]) for word, each in enumerate(own)]
    return pd.DataFrame(rows, columns=["sentence", "word", "annotator", "tag"])


def agreement_of(labels):
    words = labels.groupby(["sentence", "word"]).agg(annotators=("annotator", tuple), tags=("tag", "|".join))
    return Agreement(words.reset_index())


def test_kappa_is_scikit_learns_over_the_pairs_that_overlap():
    labels = simulated(40, 0)
    table = labels.pivot(index=["sentence", "word"], columns="annotator", values="tag")
    pairs = {pair: cohen_kappa_score(*table[list(pair)].dropna().T.values) for pair in combinations(table, 2)}
    agreement = agreement_of(labels)
    assert agreement.kappa == pytest.approx(np.mean(list(pairs.values())))
    name, worst = next(agreement.annotators().iterrows())
    assert name == "4"
    assert worst["kappa"] == pytest.approx(np.mean([own for pair, own in pairs.items() if "4" in pair]))
    assert worst["marked"] == pytest.approx((table["4"].dropna() == "B").mean())


def test_the_interval_is_as_wide_as_other_crowds_spread():
    spread = np.std([agreement_of(simulated(40, seed)).kappa for seed in range(25)])
    low, high = agreement_of(simulated(40, 0)).interval()
    assert (high - low) / 2 == pytest.approx(1.96 * spread, rel=0.35)


def test_a_sample_of_the_pairs_gives_the_interval_of_them_all(monkeypatch):
    rng = np.random.default_rng(0)
    tags = np.where((rng.random((60, 1)) < 0.4) ^ (rng.random((60, 150)) < 0.15), "B", "O")
    names = tuple(map(str, range(150)))
    words = {"sentence": np.arange(60) // 6, "annotators": [names] * 60, "tags": list(map("|".join, tags))}
    agreement = Agreement(pd.DataFrame(words))
    of_all = agreement.interval()
    monkeypatch.setattr(overlap, "LEAST_PAIRS", 0)
    assert agreement.interval() != of_all
    assert agreement.interval() == pytest.approx(of_all, abs=0.002)


def test_many_annotators_who_each_meet_one_other_need_no_table_of_all_pairs():
    texts = [(np.array([at, at + 1]), np.array([[0, 0], [0, 1], [1, 1], [1, 1]])) for at in range(0, 600, 2)]
    assert AnnotatorPairs(texts, 10**9, 2).kappas().tolist() == [0.5] * 300


def test_with_one_tag_in_use_kappa_is_undefined_and_sets_no_noise(cli, write, tmp_path):
    rows = [
        {"text": f"text number {number}", "spans": [], "answer": "accept", "_annotator_id": name}
        for number in range(12)
        for name in "ab"
    ]
    path = write(json.dumps(rows), "db.json")
    assert np.isnan(Agreement(read_highlights(path)).kappa)
    assert "Kappa is undefined" in cli("report", path)[1]
    status, _, error = cli(
        "train", "emphasis", path, "--crowd-layer", "--sigma", "paper", "-o", tmp_path / "model"
    )
    assert (status, "Kappa is undefined" in error) == (2, True)
    with pytest.raises(InputError, match="Kappa is undefined"):
        CrowdLayer.from_labels(torch.zeros(5, 3, dtype=torch.long), 3, sigma="paper")
    with pytest.raises(InputError, match="sigma is nan"):
        CrowdLayer(3, 3, float("nan"))


@pytest.mark.parametrize("sigma", ["paper", "0.1", -1])
def test_a_layer_without_labels_takes_only_a_number_from_0_up(sigma):
    with pytest.raises(InputError, match="give a number from 0 up"):
        CrowdLayer(3, 3, sigma)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labels", [[[0, 1], [1, 0], [1, 1]], [[0, -1], [-1, 0]]])
def test_a_layer_from_labels_starts_with_no_noise_whatever_their_kappa(labels):
    assert CrowdLayer.from_labels(torch.tensor(labels), 2).matrices.tolist() == [[[1, 0], [0, 1]]] * 2


def test_the_papers_noise_is_one_minus_kappa():
    labels = torch.tensor([[0, 0, -1], [0, 1, -1], [1, 1, -1], [1, 1, -1], [-1, -1, 0]])
    assert cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1]) == 0.5
    with pytest.warns(UserWarning, match=r"noise of 0.50 .* sigma=0"):
        layer = CrowdLayer.from_labels(labels, 2, sigma="paper")
    noise = torch.randn(3, 2, 2, generator=torch.Generator().manual_seed(0))
    assert torch.equal(layer.matrices, torch.eye(2) + 0.5 * noise)


@pytest.mark.filterwarnings("error")
def test_little_or_no_noise_brings_no_warning():
    assert not torch.equal(CrowdLayer(3, 2).matrices, CrowdLayer(3, 2, 0.2).matrices)


@pytest.mark.parametrize("sigma", [0.0, 0.77])
def test_a_layer_on_probabilities_warns_of_collapse_and_is_not_told_to_drop_its_noise(sigma):
    with pytest.warns(UserWarning, match="collapse .* majority vote first") as warned:
        CrowdLayer(3, 2, sigma, acts_on="probabilities")
    assert len(warned) == 1


def test_a_missing_label_adds_no_loss_and_no_gradient():
    layer, logits = CrowdLayer(3, 2), torch.tensor([[0.25, 0.75], [0.5, 0.5]]).log()
    loss = layer.loss(logits, torch.tensor([[1, -1, -1], [-1, 0, -1]]))
    loss.backward()
    assert loss.item() == pytest.approx(-(np.log(0.75) + np.log(0.5)) / 2)
    assert layer.matrices.grad.abs().sum((1, 2)).bool().tolist() == [True, True, False]
    assert layer.loss(logits, torch.full((2, 3), -1)) == 0

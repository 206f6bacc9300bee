from itertools import permutations

import pytest
import torch

from crowdtext.aggregation.bart.fine_tuning import Recipe, fine_tune
from crowdtext.aggregation.bart.orders import join_answers
from crowdtext.aggregation.bart.seq2seq import Seq2Seq
from crowdtext.aggregation.bart.symmetric import SymmetricSeq2Seq

ANSWERS = ["the fairy", "a ferry left at dawn", "ferry"]


@pytest.fixture(params=["facebook/bart-base", "google-t5/t5-small"], scope="module")
def models(request):
    return Seq2Seq(request.param), SymmetricSeq2Seq(request.param)


@torch.no_grad()
def loss(seq2seq, *sources):
    targets = seq2seq.tokenise(["the ferry left"] * len(sources))
    return seq2seq.loss(seq2seq.tokenise(list(sources)), targets).item()


def test_the_order_of_the_answers_changes_only_the_plain_models_loss(models):
    plain, symmetric = (
        [loss(each, join_answers(list(order))) for order in permutations(ANSWERS)] for each in models
    )
    assert max(symmetric) - min(symmetric) < 1e-4 < 1e-2 < max(plain) - min(plain)


def test_lone_answers_get_the_plain_models_loss(models):
    plain, symmetric = models
    assert loss(symmetric, *ANSWERS) == pytest.approx(loss(plain, *ANSWERS), rel=1e-4)


@torch.no_grad()
def test_each_task_gets_the_states_of_its_own_answers_read_alone(models):
    plain, symmetric = models
    tasks = [ANSWERS, [""], ANSWERS[:2]]
    states = symmetric.encode(symmetric.tokenise([join_answers(answers) for answers in tasks]))
    for own, answers in zip(states, tasks, strict=True):
        alone = [plain.encode([source])[0] for source in plain.tokenise(answers)]
        torch.testing.assert_close(own, torch.cat(alone), atol=1e-4, rtol=1e-4)


def test_a_symmetric_run_trains_its_encoder_and_decodes_as_it_trained(tiny_bart, split, tmp_path):
    recipe = Recipe(model=tiny_bart, shuffles=0, epochs=1, learning_rate=0.02, evaluations=1, symmetric=True)
    tuned = fine_tune(recipe, split.train, split.select, tmp_path).decoder().seq2seq
    before, after = (each.model.get_encoder().layers[0].fc1.weight for each in (Seq2Seq(tiny_bart), tuned))
    assert isinstance(tuned, SymmetricSeq2Seq)
    assert not torch.equal(before, after)

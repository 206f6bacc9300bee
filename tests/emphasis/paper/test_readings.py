"""The other ways to read the paper, which notebook 11 compares."""

import pandas as pd
import pytest
import torch
from torch.nn.functional import cross_entropy

from crowdtext import InputError
from crowdtext.emphasis import match
from crowdtext.emphasis.paper import training
from crowdtext.emphasis.paper.cell_speed import time_cells
from crowdtext.emphasis.paper.features import WordEncoder
from crowdtext.emphasis.paper.network import Architecture, EmphasisNetwork, majority_tags
from crowdtext.emphasis.paper.top_layers import TopLayers
from crowdtext.emphasis.paper.training import Schedule, train_network
from crowdtext.formats.spans.semeval import tag_matrix

SMALL = Architecture(gru_size=8, feed_forward_size=8)
SCHEDULE = Schedule(learning_rate=0.03, batch_size=16, max_epochs=2)


def test_several_layers_are_averaged_before_the_pieces_are_pooled(tiny_bert):
    encoder = WordEncoder(tiny_bert, layers=2)
    inputs = encoder.tokenizer("Unbelievably", return_tensors="pt")
    _, first, second = encoder.model(**inputs, output_hidden_states=True).hidden_states
    torch.testing.assert_close(encoder.encode([["Unbelievably"]])[0], ((first + second) / 2)[:, 1:-1].amax(1))
    with pytest.raises(InputError, match=r"layers is 3, but .* has 2"):
        WordEncoder(tiny_bert, layers=3)


@pytest.mark.parametrize("count", [1, 2])
def test_before_training_the_top_layers_give_the_frozen_vectors(corpora, count):
    dev, top = corpora[1], TopLayers(corpora[1], count)
    torch.testing.assert_close(top(top.inputs(dev)), dev.vectors())
    assert len(top.layers) == count


def test_more_top_layers_than_bert_has_are_refused(corpora):
    with pytest.raises(InputError, match=r"tuned_layers is 3, but .* has 2"):
        TopLayers(corpora[0], 3)


def test_the_top_layers_learn_and_a_stopped_run_resumes_with_them(corpora, tmp_path, monkeypatch):
    schedule = SCHEDULE.but(tuned_layers=1)
    whole = train_network(SMALL, schedule, 0, *corpora, tmp_path / "whole")
    save, saved = training.save_checkpoint, []

    def save_and_stop(step, model, *rest):
        save(step, model, *rest)
        saved.append(model["top"].state_dict())
        raise KeyboardInterrupt

    stopped = training.planned_run(SMALL, schedule, 0, *corpora, tmp_path)  # A patch would rename it.
    monkeypatch.setattr(training, "save_checkpoint", save_and_stop)
    with pytest.raises(KeyboardInterrupt):
        stopped.fit(*corpora)
    monkeypatch.setattr(training, "save_checkpoint", save)
    name = "layers.0.output.dense.weight"
    assert not torch.equal(saved[0][name], TopLayers(corpora[0], 1).state_dict()[name])
    pd.testing.assert_frame_equal(
        train_network(SMALL, schedule, 0, *corpora, tmp_path).history, whole.history
    )
    with pytest.raises(InputError, match="not those layers' weights"):
        whole.network()


def test_a_majority_of_emphasis_counts_b_and_i_together():
    tags = torch.tensor([[0, 1, 1, 2, 2, 2, 0], [0, 1, 1, 2, 2, 2, 2], [1, 1, 1, 0, 2, 2, 2]])
    assert majority_tags(tags).tolist() == [2, 2, 1]
    assert majority_tags(tags, "emphasis").tolist() == [0, 2, 1]


def test_the_warm_up_is_the_majority_models_training_and_is_never_kept(corpora, tmp_path):
    majority = train_network(SMALL.but(head="majority"), SCHEDULE, 0, *corpora, tmp_path)
    warmed = train_network(SMALL, SCHEDULE.but(warm_up_epochs=2, max_epochs=1), 0, *corpora, tmp_path)
    pd.testing.assert_frame_equal(warmed.history.head(2), majority.history)
    assert warmed.history["dev_loss"].idxmin() < 3
    assert warmed.dev_predictions["emphasis"].tolist() == pytest.approx(warmed.dev_emphasis(3))


def test_the_loss_over_sentences_is_the_mean_of_their_means(corpora, tmp_path):
    schedule, dev = SCHEDULE.but(loss_over="sentences", max_epochs=1), corpora[1]
    run = train_network(SMALL.but(head="majority"), schedule, 0, *corpora, tmp_path)
    winners = majority_tags(torch.from_numpy(tag_matrix(dev.words)))
    by_word = pd.Series(cross_entropy(run.network().logits(dev.vectors()), winners, reduction="none"))
    assert run.history["dev_loss"][1] == pytest.approx(by_word.groupby(dev.words["sentence"]).mean().mean())


def test_every_epochs_scores_are_kept(corpora, tmp_path):
    run = train_network(SMALL, SCHEDULE, 0, *corpora, tmp_path)
    assert [match(corpora[1].words, run.dev_emphasis(at)) for at in (1, 2)] == run.history[
        "dev_match"
    ].tolist()


@pytest.mark.parametrize("cell", ["gru", "lstm"])
@pytest.mark.parametrize("learned", [True, False])
def test_the_first_state_moves_only_if_it_is_learned(corpora, tmp_path, cell, learned):
    design = SMALL.but(cell=cell, learned_start=learned)
    start = train_network(design, SCHEDULE.but(max_epochs=1), 0, *corpora, tmp_path).network().initial_state
    assert start.any(dim=2).flatten().tolist() == [learned] * (8 if cell == "lstm" else 4)


def test_an_lstm_reads_each_sentence_as_it_would_alone():
    network = EmphasisNetwork(SMALL.but(cell="lstm"), 6, annotators=3).eval()
    torch.nn.init.normal_(network.initial_state)
    sentences = [torch.randn(length, 6) for length in (2, 9, 1)]
    alone = torch.cat([network.gru(each, network.initial_state[:, 0].chunk(2))[0] for each in sentences])
    torch.testing.assert_close(network(sentences), network.projection(network.feed_forward(alone)))


def test_both_cells_are_timed_on_as_many_batches_as_asked(corpora, tmp_path):
    times = pd.DataFrame(time_cells(SMALL, corpora[1], 16, 5, tmp_path).record["times"])
    assert times.count().to_dict() == {"gru": 5, "lstm": 5}

import pandas as pd
import pytest
import torch

from crowdtext import InputError
from crowdtext.emphasis import match
from crowdtext.emphasis.paper import training
from crowdtext.emphasis.paper.features import Corpus, WordEncoder
from crowdtext.emphasis.paper.network import Architecture
from crowdtext.emphasis.paper.sweeps import train_networks
from crowdtext.emphasis.paper.training import Schedule, train_network

SMALL = Architecture(gru_size=8, feed_forward_size=8, sigma=0.2)
SCHEDULE = Schedule(learning_rate=0.03, batch_size=16, max_epochs=4)


@pytest.mark.parametrize(("pooling", "pool"), [("max", torch.amax), ("mean", torch.mean)])
def test_word_vectors_pool_berts_states_whatever_else_is_in_the_batch(tiny_bert, pooling, pool):
    encoder, words = WordEncoder(tiny_bert, pooling), ["Unbelievably", "n't", "[SEP]", "a"]
    inputs = encoder.tokenizer(words, is_split_into_words=True, return_tensors="pt")
    states = encoder.model(**inputs).last_hidden_state[0]
    expected = [pool(states[slice(*inputs.word_to_tokens(word))], dim=0) for word in range(len(words))]
    vectors = encoder.encode([["long"] * 30, words, ["\u200b"]])
    torch.testing.assert_close(vectors[1], torch.stack(expected))
    assert [len(each) for each in vectors] == [30, 4, 1]
    assert encoder.tokenizer.sep_token_id not in encoder.pieces(["[SEP]"])[0]


def test_a_sentence_is_never_cut(tiny_bert):
    with pytest.raises(InputError, match="511 word pieces, and the encoder reads 510"):
        WordEncoder(tiny_bert).encode([["a"] * 511])


def test_training_stops_two_epochs_after_the_best_and_keeps_the_best(corpora, tmp_path):
    run = train_network(SMALL, SCHEDULE.but(max_epochs=100), 0, *corpora, tmp_path)
    history, network, dev = run.history, run.network(), corpora[1]
    best = history["dev_loss"].idxmin()
    assert run.stopped_by_rule
    assert len(history) == best + 2
    assert history["train_loss"].iloc[-1] < history["train_loss"].iloc[0]
    predictions = network.read_out(network.logits(dev.vectors()))
    pd.testing.assert_frame_equal(predictions, run.dev_predictions)
    assert match(dev.words, predictions["emphasis"]) == history["dev_match"][best]


def test_a_result_is_reused_only_for_the_same_settings_seed_and_data(corpora, tmp_path):
    (train, dev), schedule = corpora, SCHEDULE.but(max_epochs=1)
    assert not train_network(SMALL, schedule, 0, train, dev, tmp_path).stopped_by_rule
    assert training.planned_run(SMALL, schedule, 0, train, dev, tmp_path).step.finished
    relabelled = Corpus(train.words.assign(tags=train.words["tags"].str.replace("I", "B")), train.step)
    others = [
        training.planned_run(SMALL.but(sigma=0.3), schedule, 0, train, dev, tmp_path),
        training.planned_run(SMALL, schedule.but(batch_size=8), 0, train, dev, tmp_path),
        training.planned_run(SMALL, schedule, 1, train, dev, tmp_path),
        training.planned_run(SMALL, schedule, 0, relabelled, dev, tmp_path),
    ]
    assert len({run.step.folder for run in others if not run.step.finished}) == 4


def test_parallel_runs_equal_serial_ones(corpora, tmp_path):
    designs = {"crowd": SMALL, "alias": SMALL, "majority": SMALL.but(head="majority")}
    serial, parallel = (
        train_networks(designs, SCHEDULE, [0], *corpora, tmp_path / str(jobs), jobs) for jobs in (1, 2)
    )
    assert list(parallel) == [("crowd", 0), ("alias", 0), ("majority", 0)]
    for key in serial:
        pd.testing.assert_frame_equal(parallel[key].dev_predictions, serial[key].dev_predictions, atol=1e-4)

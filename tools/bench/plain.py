"""The plain implementations, beside which the benchmark times the fast paths and the tests check them."""

import numpy as np
import torch
from torch.nn.utils.rnn import PackedSequence

from crowdtext.aggregation.bart.decoding import Decoder
from crowdtext.aggregation.bart.fine_tuning import MAX_GRADIENT_NORM, Recipe, freeze_lowest
from crowdtext.aggregation.bart.orders import distant_orders, join_answers
from crowdtext.aggregation.bart.seq2seq import Seq2Seq
from crowdtext.aggregation.base import winner
from crowdtext.emphasis.paper.features import Corpus
from crowdtext.emphasis.paper.network import Architecture, EmphasisNetwork
from crowdtext.emphasis.paper.training import Schedule
from crowdtext.formats.spans.semeval import tag_matrix
from crowdtext.runtime.models.checkpoint import trainable_weights
from crowdtext.runtime.models.devices import pick_device
from crowdtext.text.normalising import benchmark_text

Batches = list[list[int]]


def generate(seq2seq: Seq2Seq, inputs: list[str], beams: int) -> list[str]:
    """One full beam search of transformers for each order of one task, in one batch."""
    options = {"length_penalty": 1.0, "early_stopping": False} if beams > 1 else {}
    tokens = seq2seq.model.eval().generate(
        **seq2seq.inputs(seq2seq.tokenise(inputs)),
        num_beams=beams,
        max_new_tokens=Decoder(seq2seq).limit(inputs[0]),
        **options,
    )
    return list(map(benchmark_text, seq2seq.tokenizer.batch_decode(tokens, skip_special_tokens=True)))


def merge(seq2seq: Seq2Seq, answers: list[str], beams: int, orders: int) -> str:
    """Every order is decoded, and votes."""
    inputs = [join_answers(answers, order) for order in distant_orders(len(answers), orders)]
    return winner(generate(seq2seq, inputs, beams))


def random_batches(count: int, size: int, rng: np.random.Generator) -> Batches:
    order = rng.permutation(count).tolist()
    return [order[start : start + size] for start in range(0, count, size)]


def fine_tune(
    seq2seq: Seq2Seq, recipe: Recipe, pairs: list[tuple[str, str]], batches: Batches
) -> list[float]:
    """Each step's loss."""
    freeze_lowest(seq2seq, recipe.frozen_layers)
    weights, losses = list(trainable_weights(seq2seq.model.train(recipe.dropout)).values()), []
    optimizer = torch.optim.AdamW(weights, weight_decay=0.0)
    for done, batch in enumerate(batches):
        optimizer.param_groups[0]["lr"] = recipe.rate_at(done, len(batches))
        loss = seq2seq.loss(*(seq2seq.tokenise([pairs[index][side] for index in batch]) for side in (0, 1)))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    return losses


def run_gru(gru: torch.nn.GRU, words: torch.Tensor, sizes: torch.Tensor, start: torch.Tensor) -> torch.Tensor:
    states: PackedSequence = gru(PackedSequence(words, sizes), start.expand(-1, int(sizes[0]), -1))[0]
    return states.data


def train_network(
    architecture: Architecture,
    schedule: Schedule,
    seed: int,
    train: Corpus,
    dev: Corpus,
    epochs: list[Batches],
) -> list[float]:
    """The dev loss after each epoch."""
    vectors, tags = train.vectors(), train.by_sentence(torch.from_numpy(tag_matrix(train.words)))
    dev_vectors, dev_tags, dev_losses = dev.vectors(), torch.from_numpy(tag_matrix(dev.words)), []
    torch.manual_seed(seed)
    network = EmphasisNetwork(architecture, vectors[0].shape[1], tags[0].shape[1], seed).to(pick_device())
    optimizer = torch.optim.Adam(network.parameters(), schedule.learning_rate)
    words_in_a_batch = schedule.batch_size * len(train.words) / len(vectors)
    for batches in epochs:
        network.train()
        for batch in batches:
            logits = network([vectors[index] for index in batch])
            (network.loss(logits, torch.cat([tags[index] for index in batch])) / words_in_a_batch).backward()
            optimizer.step()
            optimizer.zero_grad()
        dev_losses.append(network.loss(network.logits(dev_vectors), dev_tags).item() / len(dev_tags))
    return dev_losses

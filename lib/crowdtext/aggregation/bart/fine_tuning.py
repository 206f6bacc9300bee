"""Fine-tuning a sequence model to merge answers, as in Orzhenovskii (2021), section 5."""

import re
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from safetensors.torch import load_file

from crowdtext.aggregation.bart.decoding import Decoder
from crowdtext.aggregation.bart.orders import join_answers, random_orders
from crowdtext.aggregation.bart.seq2seq import Seq2Seq
from crowdtext.aggregation.bart.symmetric import SymmetricSeq2Seq
from crowdtext.aggregation.protocol import Tasks
from crowdtext.evaluation.word_errors import awacc
from crowdtext.runtime.batching import shuffled_batches, sorted_batches
from crowdtext.runtime.cache import Step, fingerprint
from crowdtext.runtime.models.checkpoint import (
    BEST_WEIGHTS,
    finish_training,
    history_of,
    resume,
    save_checkpoint,
    save_tensors,
    trainable_weights,
)
from crowdtext.runtime.models.devices import wants_bfloat16
from crowdtext.runtime.progress import progress
from crowdtext.runtime.settings import Settings
from crowdtext.text.normalising import benchmark_text

BATCHES_IN_A_POOL = 50
SECONDS_BETWEEN_CHECKPOINTS = 120  # BART-large's has 5 GB, and a GPU takes many steps a second.
MAX_GRADIENT_NORM = 1.0


class Recipe(Settings):
    """The defaults are the paper's or, where it is silent, mostly those of its library, simpletransformers.

    `shuffles=0` trains on each task once an epoch, in the file's order. `frozen_layers` keeps that many of
    the lowest encoder layers fixed, and the embeddings with them. A `symmetric` model encodes each answer
    alone, so that their order can't matter.

    With `learn_start_token="auto"`, a large BART's start token is left out of the loss, as simpletransformers
    does for every BART. Decoding forces it anyway, and a large one that is taught it hedges between it and
    the first word.
    """

    model: str = "facebook/bart-large"
    shuffles: int = Field(default=4, ge=0)
    epochs: int = Field(default=5, gt=0)
    learning_rate: float = Field(default=4e-6, gt=0)
    batch_size: int = Field(default=8, gt=0)
    warmup_share: float = Field(default=0.06, ge=0, lt=1)
    dropout: bool = True
    frozen_layers: int = Field(default=0, ge=0)
    evaluations: int = Field(default=20, gt=0)
    precision: Literal["auto", "float32"] = "float32"
    seed: int = Field(default=0, ge=0)
    symmetric: bool = False
    learn_start_token: bool | Literal["auto"] = "auto"

    def pretrained(self, bfloat16: bool) -> Seq2Seq:
        return (SymmetricSeq2Seq if self.symmetric else Seq2Seq)(self.model, bfloat16, self.learn_start_token)

    def rate_at(self, done: int, total: int) -> float:
        """The linear schedule of transformers: up from 0 during the warm-up, then down to 0."""
        warmup = int(np.ceil(self.warmup_share * total))
        return self.learning_rate * (done / warmup if done < warmup else (total - done) / (total - warmup))


@dataclass(frozen=True)
class FineTuned:
    """A finished run. Its weights are those of the evaluation with the highest AWAcc on the select tasks."""

    step: Step

    @property
    def history(self) -> pd.DataFrame:
        """By step: `learning_rate`, `loss`, `seconds`, and sometimes `select_loss` and `select_awacc`."""
        return history_of(self.step).set_index("step")

    def decoder(self) -> Decoder:
        """The tuned model, with its outputs cached beside it."""
        key = self.step.record["key"]
        seq2seq = Recipe(**key["recipe"]).pretrained(key["bfloat16"])
        seq2seq.model.load_state_dict(load_file(self.step.folder / BEST_WEIGHTS), strict=False)
        return Decoder(seq2seq, Step(self.step.folder, "decoding", {"model": self.step.folder.name}))


def training_pairs(tasks: Tasks, shuffles: int, seed: int) -> list[tuple[str, str]]:
    """(input, target) for each of a task's `shuffles` orders, or for the file's order if that is 0."""
    rng = np.random.default_rng(seed)
    return [
        (join_answers(answers, order), benchmark_text(tasks.truths[task]))
        for task, answers in tasks.answer_lists().items()
        for order in (random_orders(len(answers), shuffles, rng) if shuffles else [None])
    ]


def fine_tune(recipe: Recipe, train: Tasks, select: Tasks, cache: Path) -> FineTuned:
    """Train, evaluating `recipe.evaluations` times. A finished run is reused, and a stopped one resumes."""
    pairs = training_pairs(train, recipe.shuffles, recipe.seed)
    bfloat16 = wants_bfloat16(recipe.precision)
    data = fingerprint([pairs, training_pairs(select, 0, 0)])
    step = Step(cache, "seq2seq", {"recipe": recipe.model_dump(), "bfloat16": bfloat16, "data": data})
    if not step.finished:
        seq2seq = recipe.pretrained(bfloat16)
        seq2seq.check_lengths(train.answer_lists() | select.answer_lists())
        if recipe.learn_start_token is True and seq2seq.is_large_bart:
            warnings.warn(
                "A large BART that is taught its start token tends to repeat it. "
                "Set learn_start_token to auto.",
                stacklevel=2,
            )
        _fit(seq2seq, recipe, pairs, select, step)
    return FineTuned(step)


def _tokenise_pairs(seq2seq: Seq2Seq, pairs: list[tuple[str, str]]) -> list[list[list[int]]]:
    return [seq2seq.tokenise(list(side)) for side in zip(*pairs, strict=True)]


def freeze_lowest(seq2seq: Seq2Seq, layers: int) -> None:
    for name, weight in seq2seq.model.get_encoder().named_parameters():
        layer = re.match(r"(?:layers|block)\.(\d+)\.", name)
        if (int(layer[1]) < layers) if layer else (layers > 0 and "embed" in name):
            weight.requires_grad_(False)


@torch.no_grad()
def _evaluate(seq2seq: Seq2Seq, select: Tasks) -> dict[str, float]:
    """The loss, and the AWAcc of greedy decoding in the file's order."""
    seq2seq.model.eval()
    sources, targets = _tokenise_pairs(seq2seq, training_pairs(select, 0, 0))
    total_loss = 0.0
    for batch in sorted_batches([len(source) for source in sources], 16):
        wanted = [targets[index] for index in batch]
        loss = seq2seq.loss([sources[index] for index in batch], wanted)
        total_loss += loss.item() * seq2seq.scored_tokens(wanted)
    texts = pd.Series(Decoder(seq2seq).merge(select.answer_lists(), beams=1, orders=1))
    mean_loss = total_loss / seq2seq.scored_tokens(targets)
    return {"select_loss": mean_loss, "select_awacc": awacc(select.truths, texts)}


def _fit(seq2seq: Seq2Seq, recipe: Recipe, pairs: list[tuple[str, str]], select: Tasks, step: Step) -> None:
    model = seq2seq.model
    freeze_lowest(seq2seq, recipe.frozen_layers)
    weights = trainable_weights(model)
    optimizer = torch.optim.AdamW(weights.values(), recipe.learning_rate, weight_decay=0.0, fused=True)
    history = resume(step, model, optimizer)

    sources, targets = _tokenise_pairs(seq2seq, pairs)
    rng, lengths = np.random.default_rng(recipe.seed), [len(source) for source in sources]
    batches = [
        batch
        for _ in range(recipe.epochs)
        for batch in shuffled_batches(lengths, recipe.batch_size, BATCHES_IN_A_POOL, rng)
    ]
    total = len(batches)
    evaluate_after = set(np.ceil(np.linspace(0, total, recipe.evaluations + 1)[1:]).astype(int))
    step_seeds = rng.integers(2**32, size=total)  # One a step, so that a resumed run repeats exactly.
    saved = time.monotonic()

    for done in progress(range(len(history), total), f"Training {recipe.model}", total, len(history)):
        started, batch = time.perf_counter(), batches[done]
        torch.manual_seed(int(step_seeds[done]))
        model.train(recipe.dropout)
        rate = optimizer.param_groups[0]["lr"] = recipe.rate_at(done, total)
        loss = seq2seq.loss([sources[index] for index in batch], [targets[index] for index in batch])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), MAX_GRADIENT_NORM)
        optimizer.step()
        optimizer.zero_grad()
        row = {"step": done + 1, "learning_rate": rate, "loss": loss.item()}
        row["seconds"] = time.perf_counter() - started

        if done + 1 in evaluate_after:
            row |= _evaluate(seq2seq, select)
            if row["select_awacc"] > max((past.get("select_awacc", -1) for past in history), default=-1):
                save_tensors(step.folder / BEST_WEIGHTS, weights)
        history.append(row)
        if time.monotonic() >= saved + SECONDS_BETWEEN_CHECKPOINTS and len(history) < total:
            save_checkpoint(step, model, optimizer, history)
            saved = time.monotonic()

    finish_training(step, history)

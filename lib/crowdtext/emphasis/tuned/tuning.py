"""Fine-tuning a `Tagger` on the cached output of its frozen layers."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import numpy.typing as npt
import pandas as pd
import torch
from pydantic import Field
from safetensors.torch import load_file
from torch.nn.functional import cross_entropy

from crowdtext.emphasis.crowd_layer import CrowdLayer
from crowdtext.emphasis.metrics import match
from crowdtext.emphasis.model import ADAPTER
from crowdtext.emphasis.overlap import tags_by_text
from crowdtext.emphasis.paper.network import majority_tags
from crowdtext.emphasis.tuned.design import Design
from crowdtext.emphasis.tuned.int8_training import leaving_the_cores
from crowdtext.emphasis.tuned.losses import ranking_loss, tag_shares, teacher_loss
from crowdtext.emphasis.tuned.tagger import Tagger
from crowdtext.formats.spans.semeval import MISSING, TAGS, sentences_of
from crowdtext.runtime.batching import shuffled_batches
from crowdtext.runtime.cache import Step, code_behind, fingerprint
from crowdtext.runtime.files import sha256
from crowdtext.runtime.models.checkpoint import (
    finish_training,
    history_of,
    resume,
    save_checkpoint,
    save_tensors,
)
from crowdtext.runtime.progress import progress
from crowdtext.runtime.settings import Settings

BATCHES_IN_A_POOL = 16
WARMUP_SHARE = 0.08
# A tagger has collapsed if its scores for the first few sentences hardly vary.
COLLAPSE_SENTENCES, COLLAPSE_SPREAD = 32, 0.001


class Tuning(Settings):
    """`labels` says what is learnt from the tags, and `ranking` weighs the ranking loss beside that.

    "annotators" draws one annotator's tags for a sentence each time it comes up. "teacher" learns from a
    column `teacher` of probabilities instead, and needs no tags. `sigma` is the crowd layer's initial noise.
    `int8` is for a CPU, where it takes the place of `bfloat16`.
    """

    labels: Literal["majority", "soft", "crowd", "annotators", "teacher"] = "soft"
    ranking: float = Field(default=0.0, ge=0)
    sigma: float = Field(default=0.0, ge=0)
    epochs: int = Field(default=3, gt=0)
    learning_rate: float = Field(default=1e-3, gt=0)
    batch_size: int = Field(default=16, gt=0)
    bfloat16: bool = False
    int8: bool = False
    seed: int = Field(default=0, ge=0)


def _at_its_precision(tagger: Tagger, tuning: Tuning) -> Tagger:
    if tuning.int8 and tagger.encoder.device.type == "cpu":
        tagger.use_int8()
    elif tuning.bfloat16:
        tagger.use_bfloat16()
    return tagger


def _lower_states(tagger: Tagger, sentences: list[list[str]], cache: Path) -> list[torch.Tensor]:
    key = {"encoder": tagger.design.encoder, "layers": tagger.frozen_layers, "data": fingerprint(sentences)}
    key |= {"bfloat16": tagger.in_bfloat16, "int8": tagger.in_int8}
    step = Step(cache, "frozen-layers", key, code_behind(_lower_states))
    if not step.finished:
        states = tagger.lower_states(sentences)
        save_tensors(step.folder / "states.safetensors", {str(at): each for at, each in enumerate(states)})
        step.finish()
    saved = load_file(step.folder / "states.safetensors")
    return [saved[str(at)].to(tagger.encoder.device) for at in range(len(sentences))]


def _scores(tagger: Tagger, sentences: list[list[str]], cache: Path) -> npt.NDArray[np.float64]:
    with leaving_the_cores(tagger.in_int8):
        return tagger.scores(sentences, _lower_states(tagger, sentences, cache))


@dataclass(frozen=True)
class TunedRun:
    """A finished run. Its adapter is that of the epoch with the highest Match on the select sentences.

    With none of those, it is the last epoch's. `collapsed` is the attempt that this run replaces.
    """

    step: Step
    collapsed: Step | None = None

    @property
    def steps(self) -> list[Step]:
        return [each for each in (self.collapsed, self.step) if each]

    @property
    def adapter(self) -> Path:
        return self.step.folder / ADAPTER

    def tagger(self) -> Tagger:
        key = self.step.record["key"]
        return _at_its_precision(Tagger.load(Design(**key["design"]), self.adapter), Tuning(**key["tuning"]))

    def scores(self, words: pd.DataFrame) -> npt.NDArray[np.float64]:
        sentences = sentences_of(words)
        path = self.step.folder / f"scores-{fingerprint(sentences)}.safetensors"
        if not path.exists():
            scores = _scores(self.tagger(), sentences, self.step.folder.parent)
            save_tensors(path, {"scores": torch.from_numpy(scores)})
        return load_file(path)["scores"].numpy()


def tune(
    design: Design,
    tuning: Tuning,
    train: pd.DataFrame,
    select: pd.DataFrame | None,
    cache: Path,
    start: Path | None = None,
) -> TunedRun:
    """`train` and `select` are from `read_semeval` or `read_highlights`, and `start` is an adapter.

    A stopped run resumes from its last epoch. One that collapses starts again, once, at half the rate.
    """
    columns = ["sentence", "word", "tags", "annotators", "teacher"]
    data = [part.filter(columns).to_numpy().tolist() for part in (train, select) if part is not None]
    key = {"design": design.model_dump(), "data": fingerprint(data), "start": start and sha256(start)}

    def attempt(own: Tuning) -> Step:
        step = Step(cache, "tagger", key | {"tuning": own.model_dump()})
        if not step.finished:
            torch.manual_seed(own.seed)
            tagger = Tagger.with_adapter(design, start) if start else Tagger(design)
            tagger = _at_its_precision(tagger, own)
            with leaving_the_cores(tagger.in_int8):
                _fit(step, tagger, own, train, select)
        return step

    first = attempt(tuning)
    if history_of(first)["collapsed"].iloc[-1]:
        return TunedRun(attempt(tuning.but(learning_rate=tuning.learning_rate / 2)), first)
    return TunedRun(first)


class _Objective(torch.nn.Module):
    """A tagger's loss on some of the training sentences."""

    def __init__(self, tagger: Tagger, tuning: Tuning, train: pd.DataFrame, cache: Path) -> None:
        super().__init__()
        self.tagger, self.tuning, self.sentences = tagger, tuning, sentences_of(train)
        self.lower = _lower_states(tagger, self.sentences, cache)
        device, sizes = tagger.encoder.device, list(map(len, self.sentences))
        truth = train["teacher" if tuning.labels == "teacher" else "emphasis"]
        self.emphasis = torch.tensor(truth.to_numpy(), dtype=torch.float32, device=device).split(sizes)
        if tuning.labels == "teacher":
            return
        self.annotators, tags = zip(*tags_by_text(train), strict=True)
        self.tags = [torch.from_numpy(each).to(device) for each in tags]
        annotators = int(max(map(max, self.annotators))) + 1
        with warnings.catch_warnings(action="ignore"):  # The command warns, and names its own flag.
            self.crowd_layer = CrowdLayer(annotators, len(TAGS), tuning.sigma, seed=tuning.seed).to(device)

    def forward(self, batch: Sequence[int], rng: np.random.Generator) -> torch.Tensor:
        sentences = [self.sentences[index] for index in batch]
        logits = self.tagger(sentences, [self.lower[index] for index in batch])
        loss = self._label_loss(logits, batch, rng)
        if self.tuning.ranking:
            for index, own in zip(batch, logits.split(list(map(len, sentences))), strict=True):
                loss = loss + self.tuning.ranking * ranking_loss(own, self.emphasis[index])
        return loss

    def _label_loss(
        self, logits: torch.Tensor, batch: Sequence[int], rng: np.random.Generator
    ) -> torch.Tensor:
        if self.tuning.labels == "teacher":
            return teacher_loss(logits, torch.cat([self.emphasis[index] for index in batch]))
        tags = [self.tags[index] for index in batch]
        match self.tuning.labels:
            case "crowd":
                return len(logits) * self.crowd_layer.loss(logits, torch.cat(list(map(self._of_all, batch))))
            case "annotators":
                target = torch.cat([each[:, rng.integers(each.shape[1])] for each in tags])
            case "majority":
                target = torch.cat(list(map(majority_tags, tags)))
            case "soft":
                target = torch.cat(list(map(tag_shares, tags)))
        return cross_entropy(logits, target, reduction="sum")

    def _of_all(self, sentence: int) -> torch.Tensor:
        """Its tags with a column for every annotator, even those who didn't see it."""
        tags = self.tags[sentence].new_full(
            (len(self.tags[sentence]), len(self.crowd_layer.matrices)), MISSING
        )
        tags[:, self.annotators[sentence].tolist()] = self.tags[sentence]
        return tags


def _fit(
    step: Step, tagger: Tagger, tuning: Tuning, train: pd.DataFrame, select: pd.DataFrame | None
) -> None:
    cache = step.folder.parent
    objective = _Objective(tagger, tuning, train, cache)
    weights = [weight for weight in objective.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, tuning.learning_rate, fused=True)
    history = resume(step, objective, optimizer)
    lengths = list(map(len, objective.lower))
    # A fixed divisor weighs every word alike, whether its batch holds short sentences or long ones.
    words_in_a_batch = tuning.batch_size * len(train) / len(lengths)

    for epoch in range(len(history), tuning.epochs):
        rng = np.random.default_rng([tuning.seed, epoch])  # By epoch, so that a resumed run repeats exactly.
        batches = shuffled_batches(lengths, tuning.batch_size, BATCHES_IN_A_POOL, rng)
        for number, batch in enumerate(progress(batches, f"{tagger.design.encoder}, epoch {epoch + 1}")):
            done = (epoch + (number + 0.5) / len(batches)) / tuning.epochs
            optimizer.param_groups[0]["lr"] = tuning.learning_rate * min(done / WARMUP_SHARE, 1 - done)
            (objective(batch, rng) / words_in_a_batch).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            optimizer.zero_grad()
        # With nothing to select on, the epochs tie and the last is kept.
        score = 0.0 if select is None else match(select, _scores(tagger, sentences_of(select), cache))
        if all(score >= row["select_match"] for row in history):
            tagger.save(step.folder / ADAPTER)
        spread = tagger.scores(objective.sentences[:COLLAPSE_SENTENCES]).std()
        history.append({"select_match": score, "collapsed": bool(spread < COLLAPSE_SPREAD)})
        save_checkpoint(step, objective, optimizer, history)

    finish_training(step, history)

"""Training the network of Glocker and Wright (2020) on cached features, with their stopping rule."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import pandas as pd
import torch
from pydantic import Field
from safetensors.torch import load_file
from torch import nn

from crowdtext.emphasis.paper.features import Corpus
from crowdtext.emphasis.paper.network import PREDICTION_BATCH, Architecture, EmphasisNetwork
from crowdtext.emphasis.paper.own_layer import OwnLayer
from crowdtext.emphasis.paper.top_layers import TopLayers
from crowdtext.errors import InputError
from crowdtext.runtime.batching import shuffled_batches
from crowdtext.runtime.cache import Step, fingerprint
from crowdtext.runtime.files import write_text
from crowdtext.runtime.models.checkpoint import (
    BEST_WEIGHTS,
    History,
    finish_training,
    history_of,
    resume,
    save_checkpoint,
    save_tensors,
)
from crowdtext.runtime.models.devices import mixed_precision, pick_device, wants_bfloat16
from crowdtext.runtime.settings import Settings

# Small pools keep the batches mixed: the shortest sentences are nearly all from one subset.
BATCHES_IN_A_POOL = 8
ENCODER_RATE = 5e-5  # The highest that BERT's authors advise. The network's would wipe out what it knows.
EPOCH_SCORES = "dev-{}.safetensors"
Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


class Schedule(Settings):
    """The paper gives the learning rate and the patience. `max_epochs` is only a safety net.

    `loss_over` says whether every word counts alike, or every sentence. `warm_up_epochs` on the majority's
    tags come before all others. `tuned_layers` of BERT's top layers learn too.
    """

    learning_rate: float = Field(default=0.001, gt=0)
    batch_size: int = Field(default=32, gt=0)
    patience: int = Field(default=2, gt=0)
    max_epochs: int = Field(default=100, gt=0)
    precision: Literal["auto", "float32"] = "float32"
    loss_over: Literal["words", "sentences"] = "words"
    warm_up_epochs: int = Field(default=0, ge=0)
    tuned_layers: int = Field(default=0, ge=0)

    @property
    def last_epoch(self) -> int:
        return self.warm_up_epochs + self.max_epochs


@dataclass(frozen=True)
class TrainedRun:
    """Once it is fitted, its network and predictions are those of the epoch with the lowest dev loss."""

    step: Step
    layer: OwnLayer | None = None

    @property
    def history(self) -> pd.DataFrame:
        """By epoch: `train_loss`, `dev_loss` and the dev corpus's `scores`, such as `dev_match`."""
        return history_of(self.step).set_index("epoch")

    @property
    def dev_predictions(self) -> pd.DataFrame:
        return pd.read_csv(self.step.folder / "dev.csv")

    def dev_emphasis(self, epoch: int) -> npt.NDArray[np.float64]:
        """Each dev word's score after any epoch."""
        return load_file(self.step.folder / EPOCH_SCORES.format(epoch))["emphasis"].numpy()

    @property
    def schedule(self) -> Schedule:
        return Schedule(**self.step.record["key"]["schedule"])

    @property
    def stopped_by_rule(self) -> bool:
        history = [{"dev_loss": loss} for loss in self.history["dev_loss"]]
        return _epochs_since_best(history, self.schedule) >= self.schedule.patience

    def untrained_network(self) -> EmphasisNetwork:
        key = self.step.record["key"]
        torch.manual_seed(key["seed"])
        architecture = Architecture(**key["architecture"])
        network = EmphasisNetwork(
            architecture, key["input_size"], key["annotators"], key["seed"], key["tags"]
        )
        if self.layer is not None:
            network.crowd_layer = deepcopy(self.layer)
        return network

    def network(self) -> EmphasisNetwork:
        if self.schedule.tuned_layers:
            raise InputError("A run with tuned_layers keeps its predictions, but not those layers' weights.")
        network = self.untrained_network()
        network.load_state_dict(load_file(self.step.folder / BEST_WEIGHTS))
        return network.to(pick_device())

    def fit(self, train: Corpus, dev: Corpus) -> None:
        """Train until the dev loss stops falling. A finished run is left alone, and a stopped one resumes."""
        if not self.step.finished:
            self.step.start_clock()
            _fit(self, train, dev)


def planned_run(
    architecture: Architecture,
    schedule: Schedule,
    seed: int,
    train: Corpus,
    dev: Corpus,
    cache: Path,
    layer: OwnLayer | None = None,
) -> TrainedRun:
    key = {
        "architecture": architecture.model_dump(),
        "schedule": schedule.model_dump(exclude={"precision"}),
        "seed": seed,
        "data": [[part.step.folder.name, fingerprint(part.words["tags"].tolist())] for part in (train, dev)],
        "input_size": dev.vectors()[0].shape[1],
        "annotators": train.words["tags"].iloc[0].count("|") + 1,
        "tags": list(train.tags),
    }
    if wants_bfloat16(schedule.precision):
        key["bfloat16"] = True
    if layer is not None:
        key["layer"] = layer.key
    return TrainedRun(Step(cache, "emphasis", key), layer)


def train_network(
    architecture: Architecture, schedule: Schedule, seed: int, train: Corpus, dev: Corpus, cache: Path
) -> TrainedRun:
    run = planned_run(architecture, schedule, seed, train, dev, cache)
    run.fit(train, dev)
    return run


def _epochs_since_best(history: History, schedule: Schedule) -> int:
    """The rule starts after the warm-up, whose loss is another one."""
    losses = [row["dev_loss"] for row in history[schedule.warm_up_epochs :]]
    return len(losses) - 1 - int(np.argmin(losses)) if losses else 0


def _summed_loss(loss: Loss, logits: torch.Tensor, tags: list[torch.Tensor], over: str) -> torch.Tensor:
    """The total over a batch's words, or over its sentences of each one's mean."""
    if over == "words":
        return loss(logits, torch.cat(tags))
    sentences = zip(logits.split(list(map(len, tags))), tags, strict=True)
    return torch.stack([loss(own, wanted) / len(wanted) for own, wanted in sentences]).sum()


def _fit(run: TrainedRun, train: Corpus, dev: Corpus) -> None:
    step, key, device = run.step, run.step.record["key"], pick_device()
    schedule, seed = run.schedule, key["seed"]
    top = TopLayers(train, schedule.tuned_layers) if schedule.tuned_layers else nn.Identity()
    inputs, dev_inputs = (
        top.inputs(part) if isinstance(top, TopLayers) else part.vectors() for part in (train, dev)
    )
    network = run.untrained_network().to(device)
    trained = nn.ModuleDict({"network": network, "top": top})
    groups: list[dict[str, Any]] = [
        {"params": network.parameters()},
        {"params": top.parameters(), "lr": ENCODER_RATE},
    ]
    optimizer = torch.optim.Adam(groups, schedule.learning_rate, fused=True)
    history = resume(step, trained, optimizer)
    tags, dev_tags = (part.by_sentence(torch.from_numpy(part.labels()).to(device)) for part in (train, dev))
    lengths = [len(sentence) for sentence in tags]
    items, dev_items = (
        sum(map(len, part)) if schedule.loss_over == "words" else len(part) for part in (tags, dev_tags)
    )
    # A fixed divisor weighs every item alike, whether its batch holds short sentences or long ones.
    items_in_a_batch = schedule.batch_size * (items / len(tags))

    while len(history) < schedule.last_epoch and _epochs_since_best(history, schedule) < schedule.patience:
        epoch = len(history) + 1
        rng = np.random.default_rng([seed, epoch])  # Seeded by epoch, so that a resumed run repeats exactly.
        torch.manual_seed(int(rng.integers(2**32)))
        trained.train()
        objective = network.majority_loss if epoch <= schedule.warm_up_epochs else network.loss
        losses = []  # Read once an epoch: reading one makes a GPU wait.
        for batch in shuffled_batches(lengths, schedule.batch_size, BATCHES_IN_A_POOL, rng):
            with mixed_precision(device, "bfloat16" in key):
                logits = network(top([inputs[index] for index in batch]))
            loss = _summed_loss(objective, logits, [tags[index] for index in batch], schedule.loss_over)
            optimizer.zero_grad()
            (loss / items_in_a_batch).backward()
            optimizer.step()
            losses.append(loss.detach())

        trained.eval()
        with torch.no_grad():
            parts = (
                dev_inputs[at : at + PREDICTION_BATCH] for at in range(0, len(dev_inputs), PREDICTION_BATCH)
            )
            logits = network.logits([vectors for part in parts for vectors in top(part)])
        predictions = network.read_out(logits)
        history.append(
            {
                "epoch": epoch,
                "train_loss": sum(torch.stack(losses).tolist()) / items,
                "dev_loss": _summed_loss(objective, logits, dev_tags, schedule.loss_over).item() / dev_items,
                **dev.scores(predictions),
            }
        )
        save_tensors(
            step.folder / EPOCH_SCORES.format(epoch),
            {"emphasis": torch.tensor(predictions["emphasis"].to_numpy())},
        )
        if _epochs_since_best(history, schedule) == 0:
            save_tensors(step.folder / BEST_WEIGHTS, network.state_dict())
            write_text(step.folder / "dev.csv", predictions.to_csv(index=False))
        save_checkpoint(step, trained, optimizer, history)

    finish_training(step, history)

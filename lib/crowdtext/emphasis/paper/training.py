"""Training the network of Glocker and Wright (2020) on cached features, with their stopping rule."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from safetensors.torch import load_file

from crowdtext.emphasis.metrics import match
from crowdtext.emphasis.paper.features import Corpus
from crowdtext.emphasis.paper.network import Architecture, EmphasisNetwork
from crowdtext.emphasis.readers.semeval import tag_matrix
from crowdtext.runtime.batching import shuffled_batches
from crowdtext.runtime.cache import Step, fingerprint
from crowdtext.runtime.files import write_text
from crowdtext.runtime.models.checkpoint import (
    BEST_WEIGHTS,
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


class Schedule(Settings):
    """The paper gives the learning rate and the patience. `max_epochs` is only a safety net."""

    learning_rate: float = Field(default=0.001, gt=0)
    batch_size: int = Field(default=32, gt=0)
    patience: int = Field(default=2, gt=0)
    max_epochs: int = Field(default=100, gt=0)
    precision: Literal["auto", "float32"] = "float32"


@dataclass(frozen=True)
class TrainedRun:
    """Once it is fitted, its network and predictions are those of the epoch with the lowest dev loss."""

    step: Step

    @property
    def history(self) -> pd.DataFrame:
        """By epoch: `train_loss`, `dev_loss` and `dev_match`."""
        return history_of(self.step).set_index("epoch")

    @property
    def dev_predictions(self) -> pd.DataFrame:
        return pd.read_csv(self.step.folder / "dev.csv")

    @property
    def stopped_by_rule(self) -> bool:
        waited = _epochs_since_best(self.history["dev_loss"].tolist())
        return bool(waited >= self.step.record["key"]["schedule"]["patience"])

    def untrained_network(self) -> EmphasisNetwork:
        key = self.step.record["key"]
        torch.manual_seed(key["seed"])
        architecture = Architecture(**key["architecture"])
        return EmphasisNetwork(architecture, key["input_size"], key["annotators"], key["seed"])

    def network(self) -> EmphasisNetwork:
        network = self.untrained_network()
        network.load_state_dict(load_file(self.step.folder / BEST_WEIGHTS))
        return network.to(pick_device())

    def fit(self, train: Corpus, dev: Corpus) -> None:
        """Train until the dev loss stops falling. A finished run is left alone, and a stopped one resumes."""
        if not self.step.finished:
            self.step.start_clock()
            _fit(self, train, dev)


def planned_run(
    architecture: Architecture, schedule: Schedule, seed: int, train: Corpus, dev: Corpus, cache: Path
) -> TrainedRun:
    key = {
        "architecture": architecture.model_dump(),
        "schedule": schedule.model_dump(exclude={"precision"}),
        "seed": seed,
        "data": [[part.step.folder.name, fingerprint(part.words["tags"].tolist())] for part in (train, dev)],
        "input_size": dev.vectors()[0].shape[1],
        "annotators": tag_matrix(train.words.head(1)).shape[1],
    }
    if wants_bfloat16(schedule.precision):
        key["bfloat16"] = True
    return TrainedRun(Step(cache, "emphasis", key))


def train_network(
    architecture: Architecture, schedule: Schedule, seed: int, train: Corpus, dev: Corpus, cache: Path
) -> TrainedRun:
    run = planned_run(architecture, schedule, seed, train, dev, cache)
    run.fit(train, dev)
    return run


def _epochs_since_best(dev_losses: list[float]) -> int:
    return len(dev_losses) - 1 - int(np.argmin(dev_losses)) if dev_losses else 0


def _fit(run: TrainedRun, train: Corpus, dev: Corpus) -> None:
    step, key, device = run.step, run.step.record["key"], pick_device()
    schedule, seed, network = Schedule(**key["schedule"]), key["seed"], run.untrained_network().to(device)
    optimizer = torch.optim.Adam(network.parameters(), schedule.learning_rate, fused=True)
    history = resume(step, network, optimizer)
    vectors, tags = train.vectors(), train.by_sentence(torch.from_numpy(tag_matrix(train.words)).to(device))
    dev_vectors, dev_tags = dev.vectors(), torch.from_numpy(tag_matrix(dev.words))
    lengths = [len(sentence) for sentence in vectors]
    # A fixed divisor weighs every word alike, whether its batch holds short sentences or long ones.
    words_in_a_batch = schedule.batch_size * float(np.mean(lengths))

    def waited() -> int:
        return _epochs_since_best([row["dev_loss"] for row in history])

    while len(history) < schedule.max_epochs and waited() < schedule.patience:
        epoch = len(history) + 1
        rng = np.random.default_rng([seed, epoch])  # Seeded by epoch, so that a resumed run repeats exactly.
        torch.manual_seed(int(rng.integers(2**32)))
        network.train()
        losses = []  # Read once an epoch: reading one makes a GPU wait.
        for batch in shuffled_batches(lengths, schedule.batch_size, BATCHES_IN_A_POOL, rng):
            with mixed_precision(device, "bfloat16" in key):
                logits = network([vectors[index] for index in batch])
            loss = network.loss(logits, torch.cat([tags[index] for index in batch]))
            optimizer.zero_grad()
            (loss / words_in_a_batch).backward()
            optimizer.step()
            losses.append(loss.detach())

        logits = network.logits(dev_vectors)
        predictions = network.read_out(logits)
        history.append(
            {
                "epoch": epoch,
                "train_loss": sum(torch.stack(losses).tolist()) / sum(lengths),
                "dev_loss": network.loss(logits, dev_tags).item() / len(dev_tags),
                "dev_match": match(dev.words, predictions["emphasis"]),
            }
        )
        if waited() == 0:
            save_tensors(step.folder / BEST_WEIGHTS, network.state_dict())
            write_text(step.folder / "dev.csv", predictions.to_csv(index=False))
        save_checkpoint(step, network, optimizer, history)

    finish_training(step, history)

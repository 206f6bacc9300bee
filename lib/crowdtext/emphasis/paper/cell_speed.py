"""How long torch's own GRU and LSTM take over the same training batches."""

import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import PackedSequence, pack_sequence

from crowdtext.emphasis.paper.features import Corpus
from crowdtext.emphasis.paper.network import Architecture, recurrent_layers
from crowdtext.emphasis.paper.training import BATCHES_IN_A_POOL
from crowdtext.runtime.batching import shuffled_batches
from crowdtext.runtime.cache import Step
from crowdtext.runtime.models.devices import describe_hardware, pick_device


def time_cells(
    architecture: Architecture, corpus: Corpus, batch_size: int, batches: int, cache: Path
) -> Step:
    """A step whose record has `times`: for each batch, the seconds of `gru` and of `lstm`."""
    key = {"architecture": architecture.model_dump(), "batch_size": batch_size, "batches": batches}
    step = Step(cache, "cell-speed", key | {"data": corpus.step.folder.name, "hardware": describe_hardware()})
    if not step.finished:
        vectors = corpus.vectors()
        cells = {
            cell: recurrent_layers(architecture.but(cell=cell), vectors[0].shape[1]).to(pick_device())
            for cell in ("gru", "lstm")
        }
        epoch = shuffled_batches(
            list(map(len, vectors)), batch_size, BATCHES_IN_A_POOL, np.random.default_rng(0)
        )
        times = []
        for batch in islice(cycle(epoch), batches + 1):
            packed = pack_sequence([vectors[index] for index in batch], enforce_sorted=False)
            times.append({cell: _seconds(layers, packed) for cell, layers in cells.items()})
        step.record["times"] = times[1:]  # The first batch pays for setting up.
        step.finish()
    return step


def _seconds(layers: nn.Module, batch: PackedSequence) -> float:
    started = time.perf_counter()
    gradients = torch.autograd.grad(layers(batch)[0].data.sum(), list(layers.parameters()))
    gradients[0].sum().item()  # Reading one makes a GPU finish.
    return time.perf_counter() - started

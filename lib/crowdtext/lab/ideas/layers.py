"""A new start for the crowd layer, or a module in its place, beside the runs of notebooks 02 and 03."""

import inspect
import random
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
import torch
import yaml
from torch import nn

from crowdtext.emphasis import read_semeval
from crowdtext.emphasis.agreement import lights_kappa
from crowdtext.emphasis.crowd_layer import CrowdLayer
from crowdtext.emphasis.paper.features import Corpus
from crowdtext.emphasis.paper.network import Architecture
from crowdtext.emphasis.paper.own_layer import OwnLayer
from crowdtext.emphasis.paper.sweeps import train_networks
from crowdtext.emphasis.paper.training import Schedule, TrainedRun, planned_run
from crowdtext.errors import InputError
from crowdtext.formats.spans.semeval import TAGS, tag_matrix
from crowdtext.lab.datasets import locate
from crowdtext.lab.ideas.comparison import Comparison, beside_rivals
from crowdtext.lab.ideas.naming import name_of, resolved
from crowdtext.lab.project import project_root, runs_folder
from crowdtext.lab.records import (
    match_of,
    match_records,
    paired_gain,
    published_provenance,
    published_record,
    read_record,
)
from crowdtext.runtime.files import read_text
from crowdtext.runtime.progress import progress
from crowdtext.sample import sample_for

TRAINING, ABLATION = "02_emphasis_training", "03_crowd_init_ablation"
MAJORITY, IDENTITY, PAPERS = "Majority", "Crowd, sigma 0", "Crowd, sigma 1 - kappa"


def compare_layer(
    idea: Any, *, name: str | None = None, seeds: Sequence[int] | None = None, sample: bool = False
) -> Comparison:
    """Train the emphasis paper's network with your crowd layer, and pair each run with the recorded ones.

    Args:
        idea: A function of `labels` and `seed`, its name as `file.py:name`, or a torch module. `labels` are
            the training tags as (words, annotators), with 0, 1 and 2 for B, I and O. It returns the starting
            matrices, as (annotators, their tag, shared tag), or a module. A module turns the shared logits
            (words, 3) into each annotator's (words, annotators, 3).
        name: For its row. By default, the function's or the module's.
        seeds: Some of the recorded seeds, 0 to 19. By default the first five, or three on the sample.
        sample: Use the synthetic sample and the demo's small network. The rivals then train too.

    For example, `compare_layer(lambda labels, seed: 0.5 * torch.eye(3))` tries half the identity.
    """
    idea, settings = resolved(idea), _settings(sample)
    if isinstance(seeds, int):
        raise InputError(f"seeds is {seeds}: give a list, such as [0, 1, 2].")
    seeds = list(settings["seeds"] if seeds is None else seeds)
    known = range(2**32) if sample else range(_recorded()[IDENTITY]["seed"].max() + 1)
    if not seeds or len(set(seeds)) < len(seeds) or not all(int(seed) in known for seed in seeds):
        raise InputError(f"seeds is {seeds}: give one or more from 0 to {known[-1]}, and each once.")
    find, cache = sample_for if sample else locate, runs_folder("demo" if sample else "cpu") / "cache"
    parts = [read_semeval(find(f"semeval2020/{part}.txt")) for part in ("train", "dev")]
    labels = tag_matrix(parts[0])
    layers = {int(seed): _layer_from(idea, torch.tensor(labels), int(seed)) for seed in seeds}

    train, dev = (Corpus.encode(words, settings["encoder"], settings["pooling"], cache) for words in parts)
    base, schedule = Architecture.picked_from(settings), Schedule.picked_from(settings)
    runs = {seed: planned_run(base, schedule, seed, train, dev, cache, own) for seed, own in layers.items()}
    for run in progress(runs.values(), "Training runs"):
        run.fit(train, dev)
    rivals = None
    if sample:
        noisy = base.but(sigma=round(1 - lights_kappa(labels), 4))
        designs = {MAJORITY: base.but(head="majority"), IDENTITY: base, PAPERS: noisy}
        theirs = train_networks(designs, schedule, list(runs), train, dev, cache)
        rivals = {each: _records(dev, {seed: theirs[each, seed] for seed in runs}) for each in designs}
    records = _records(dev, runs).assign(method=name or name_of(idea))
    steps = [train.step, dev.step, *(run.step for run in runs.values())]
    return Comparison(layer_table(records, rivals), records, sample, steps)


def layer_table(records: pd.DataFrame, on_sample: dict[str, pd.DataFrame] | None = None) -> pd.DataFrame:
    """The table of an idea's `records` beside the recorded runs, or beside rivals that ran `on_sample`."""
    name = records["method"].iloc[0]
    shared = {
        rival: own[own["seed"].isin(records["seed"])] for rival, own in (on_sample or _recorded()).items()
    }
    rivals = {rival: own for rival, own in shared.items() if len(own)}
    rows = {f"{name} (yours)" if name in rivals else name: records} | rivals
    scores = pd.DataFrame(
        [(match_of(own), own["seed"].nunique()) for own in rows.values()], list(rows), ["Match", "seeds"]
    )
    gains = {rival: paired_gain(records, own) for rival, own in rivals.items()}
    table = beside_rivals(scores, gains, bool(on_sample))
    return pd.concat({"Synthetic sample" if on_sample else "SemEval dev": table}, names=["data"])


def _settings(sample: bool) -> Any:
    if sample:
        return yaml.safe_load(read_text(project_root() / "params" / "demo" / f"{TRAINING}.yaml"))
    recorded = published_provenance(ABLATION)
    return recorded["parameters"] | ({} if recorded["hardware"].get("bfloat16") else {"precision": "float32"})


def _recorded() -> dict[str, pd.DataFrame]:
    """Each recorded way to train the network on its own, without attention."""
    first, swept = (read_record(published_record(each, "matches")) for each in (TRAINING, ABLATION))
    centred, published = (swept[swept["variant"] == each] for each in ("Centred", "As published"))
    names = {centred["sigma"].iloc[0]: PAPERS}
    return {
        MAJORITY: first[first["model"] == MAJORITY],
        **{names.get(sigma, f"Crowd, sigma {sigma:g}"): own for sigma, own in published.groupby("sigma")},
        "Crowd, centred noise": centred,
    }


def _records(dev: Corpus, runs: dict[int, TrainedRun]) -> pd.DataFrame:
    scores = {seed: run.dev_predictions["emphasis"] for seed, run in runs.items()}
    records = match_records(dev.words, scores, ["seed"])
    ids = dev.words.groupby("sentence")["id"].first().str.rpartition("_")[0]  # A word's id ends in its place.
    return records.assign(sentence=records["sentence"].map(ids))


def _layer_from(idea: Any, labels: torch.Tensor, seed: int) -> OwnLayer:
    made = idea
    if not isinstance(idea, nn.Module):
        try:
            inspect.signature(idea).bind(labels, seed)
        except TypeError:
            raise InputError(
                f"{name_of(idea)} is neither a function of labels and seed nor a torch module. "
                "Give one of those, or name one as file.py:name."
            ) from None
        # An idea that ignores its seed must still draw alike each time, or no run would be found again.
        for seeder in (random.seed, np.random.seed, torch.manual_seed):
            seeder(seed)
        made = idea(labels, seed)
    if isinstance(made, nn.Module):
        return OwnLayer(deepcopy(made), labels, len(TAGS))
    layer = CrowdLayer(labels.shape[1], len(TAGS))
    shape = tuple(layer.matrices.shape)
    if made is None or (given := tuple(np.shape(made))) not in (shape, shape[1:]):
        raise InputError(
            f"{name_of(idea)} returned {'nothing' if made is None else f'the shape {given}'}. "
            f"Return a matrix for each annotator, as {shape}, one for all, or a torch module."
        )
    layer.matrices.data.copy_((made if torch.is_tensor(made) else torch.tensor(np.array(made))).detach())
    return OwnLayer(layer, labels, len(TAGS))

"""What a student learns from, and one adapter from those of several seeds."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
import torch
from safetensors.torch import load_file

from crowdtext.emphasis.model import ADAPTER
from crowdtext.emphasis.tuned.tuning import TunedRun
from crowdtext.runtime.cache import Step
from crowdtext.runtime.files import sha256
from crowdtext.runtime.models.checkpoint import save_tensors

Adapter = dict[str, torch.Tensor]
DOWN, UP = "lora_A", "lora_B"


def joined(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table of words, with its sentences numbered afresh and their table's name as `source`."""
    words = pd.concat(tables, names=["source"]).reset_index("source")
    return words.assign(sentence=words.groupby(["source", "sentence"]).ngroup()).sort_values(
        "sentence", kind="stable"
    )


def mean_adapter(adapters: Sequence[Adapter]) -> Adapter:
    """The mean of their weights. A layer's products BA are averaged, and cut back to one adapter's rank."""
    mean = {name: torch.stack([each[name].float() for each in adapters]).mean(0) for name in adapters[0]}
    for down in (name for name in mean if DOWN in name):
        up, rank = down.replace(DOWN, UP), len(mean[down])
        # Side by side, the factors multiply to the sum. Their triangles are far smaller to decompose.
        left, left_triangle = torch.linalg.qr(torch.hstack([each[up].float() for each in adapters]))
        right, right_triangle = torch.linalg.qr(torch.vstack([each[down].float() for each in adapters]).T)
        outputs, sizes, inputs = torch.linalg.svd(left_triangle @ right_triangle.T / len(adapters))
        roots = sizes[:rank].sqrt()
        mean[up], mean[down] = left @ outputs[:, :rank] * roots, roots[:, None] * inputs[:rank] @ right.T
    return {name: weights.half() for name, weights in mean.items()}


def averaged(runs: Sequence[TunedRun], cache: Path) -> TunedRun:
    """The runs must start from one adapter: Wortsman and others (2022), "Model soups"."""
    key = {name: runs[0].step.record["key"][name] for name in ("design", "tuning")}
    step = Step(cache, "averaged", key | {"adapters": [sha256(run.adapter) for run in runs]})
    if not step.finished:
        save_tensors(step.folder / ADAPTER, mean_adapter([load_file(run.adapter) for run in runs]))
        step.finish()
    return TunedRun(step)

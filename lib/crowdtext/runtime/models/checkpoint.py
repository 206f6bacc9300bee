"""Weights and resumable training state, as safetensors: loading them runs no code."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from safetensors import safe_open
from safetensors.torch import save_file

from crowdtext.runtime.cache import Step
from crowdtext.runtime.files import read_text, replacing, write_json

History = list[dict[str, Any]]
CHECKPOINT, BEST_WEIGHTS, HISTORY = "checkpoint.safetensors", "best.safetensors", "history.json"


def save_tensors(path: Path, tensors: dict[str, torch.Tensor], notes: dict[str, str] | None = None) -> None:
    # Copies, because safetensors refuses tensors that share memory, as a GRU's do on CUDA.
    copies = {name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    with replacing(path) as scratch:
        save_file(copies, scratch, metadata=notes)


def trainable_weights(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}


def save_checkpoint(
    step: Step, model: torch.nn.Module, optimizer: torch.optim.Optimizer, history: History
) -> None:
    """Write everything that training needs to go on, in one file so that it is all old or all new."""
    tensors = {f"weight/{name}": weight for name, weight in trainable_weights(model).items()}
    for index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": moment for name, moment in moments.items()}
    save_tensors(step.folder / CHECKPOINT, tensors, {"history": json.dumps(history)})
    step.log_time()


def resume(step: Step, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> History:
    """Restore the step's checkpoint, if it has one, and return the history so far."""
    path = step.folder / CHECKPOINT
    if not path.exists():
        return []
    groups: dict[str, dict[str, torch.Tensor]] = defaultdict(dict)
    with safe_open(path, framework="pt") as file:
        history: History = json.loads(file.metadata()["history"])
        for key in file.keys():  # noqa: SIM118 - not a mapping
            group, name = key.split("/")
            groups[group][name] = file.get_tensor(key).clone()
    model.load_state_dict(groups.pop("weight"), strict=False)
    state = {int(index): moments for index, moments in groups.items()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    return history


def finish_training(step: Step, history: History) -> None:
    write_json(step.folder / HISTORY, history)
    step.finish()
    (step.folder / CHECKPOINT).unlink(missing_ok=True)


def history_of(step: Step) -> pd.DataFrame:
    return pd.DataFrame(json.loads(read_text(step.folder / HISTORY)))

"""Each neural model's jobs on a CUDA GPU and on the same machine's CPU, at full size with random weights."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from crowdtext.errors import InputError
from tools.bench.gpu.jobs import JOBS
from tools.bench.gpu.random_models import fill_with_random_models
from tools.bench.processes import call


def measure_all() -> dict[str, dict[str, float | str]]:
    rows: dict[str, dict[str, float | str]] = {}
    for name, job in JOBS.items():
        os.environ["CROWDTEXT_DEVICE"] = "cpu"
        expected = job.run(job.checked, "float32").values
        on_cpu = job.run(job.on_cpu, "auto").seconds
        os.environ["CROWDTEXT_DEVICE"] = "cuda"
        found = {precision: job.run(job.checked, precision).values for precision in ("float32", "auto")}
        torch.cuda.reset_peak_memory_stats()
        on_gpu = job.run(job.on_gpu, "auto").seconds
        rows[name] = {
            "items": job.items,
            "a second, CPU": job.on_cpu / on_cpu,
            "a second, GPU": job.on_gpu / on_gpu,
            "GPU GB": torch.cuda.max_memory_allocated() / 1e9,
            **{f"gap, {precision}": _gap(values, expected) for precision, values in found.items()},
        }
        print(name, rows[name], file=sys.stderr)
    return rows


def _gap(found: np.typing.NDArray[np.generic], expected: np.typing.NDArray[np.generic]) -> float:
    """The relative error of numbers, or the share of texts that differ."""
    if expected.dtype.kind == "U":
        return float(np.mean(found != expected))
    return float(np.linalg.norm(np.subtract(found, expected)) / np.linalg.norm(expected))


def bench(scratch: Path) -> pd.DataFrame:
    if not torch.cuda.is_available():
        raise InputError("The part 'gpu' needs a CUDA GPU, and torch finds none.")
    fill_with_random_models(scratch)
    environment = os.environ | {"HF_HUB_CACHE": str(scratch), "HF_HUB_OFFLINE": "1"}
    return pd.DataFrame.from_dict(call(measure_all, environment=environment)[1], "index").rename_axis("job")

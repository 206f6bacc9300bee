"""Converting a model, and timing one way to run it. Each is meant for a process of its own."""

import json
import shutil
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from joblib import cpu_count

FLOAT32, BFLOAT16, OURS = "torch, float32", "torch, bfloat16", "ours"
CTRANSLATE2, DYNAMIC, BLOCKWISE = "CTranslate2, int8", "exported, quantize_dynamic", "exported, MatMulNBits"
THREADS: int = cpu_count()

Run = Callable[[list[Any]], Any]


class Way(NamedTuple):
    """Each of the `steps` fills a folder of its own name. `load` is given the folder that holds those."""

    load: Callable[[Path], Run]
    steps: tuple[Callable[[Path], None], ...] = ()


def convert(module: str, step: str, folder: str) -> dict[str, float]:
    target = Path(folder, step)
    shutil.rmtree(target, ignore_errors=True)  # What a stopped run left.
    target.mkdir()
    started = time.perf_counter()
    getattr(import_module(module), step)(target)
    seconds = time.perf_counter() - started
    return {"seconds": seconds, "disk MB": sum(each.stat().st_size for each in target.iterdir()) / 1e6}


def timed(module: str, way: str, folder: str, launched: float) -> dict[str, float]:
    """Start-up lasts from the process's launch to the result for one input."""
    inputs = json.loads(Path(folder, "job.json").read_bytes())["inputs"]
    run = import_module(module).WAYS[way].load(Path(folder))
    run(inputs[:1])
    ready = time.time()
    outputs = run(inputs)
    seconds = time.time() - ready
    np.save(Path(folder, f"{way}.npy"), outputs)
    return {"start-up seconds": ready - launched, "seconds": seconds}

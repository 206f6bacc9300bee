"""The demo outputs that the committed notebooks store, and that nbval compares."""

import math
import re
from typing import Any

import torch
from cpuinfo import get_cpu_info

from crowdtext.runtime.cache import fingerprint

TOLERANCE = 0.05
_NUMBER = re.compile(r"-?\d+\.?\d*")


def arithmetic_fingerprint() -> str:
    """Equal on two machines that should round every sum alike."""
    flags = get_cpu_info().get("flags", [])
    return fingerprint([flags, torch.__config__.show(), torch.get_num_threads()])


def outputs_fingerprint(notebook: Any) -> str:
    """Changes when anyone edits a stored output."""
    return fingerprint([cell.outputs for cell in notebook.cells if cell.cell_type == "code"])


def numbers_agree(outputs: list[Any], stored: list[Any]) -> bool:
    """Whether two cells' outputs print the same numbers within `TOLERANCE`, absolute or relative."""

    def numbers(cell_outputs: list[Any]) -> list[float]:
        texts = [
            output["text"] if output.get("name") == "stdout" else output.get("data", {}).get("text/plain", "")
            for output in cell_outputs
        ]
        return [float(number) for number in _NUMBER.findall("".join(texts))]

    new, old = numbers(outputs), numbers(stored)
    return len(new) == len(old) and all(
        math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=TOLERANCE) for a, b in zip(new, old, strict=True)
    )

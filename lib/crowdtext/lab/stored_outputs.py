"""The demo outputs that the committed notebooks store, and that nbval compares.

`python -m crowdtext.lab.stored_outputs` copies them in from the last `make demo`.
"""

import math
import re
from typing import Any

import nbformat
import torch
from cpuinfo import get_cpu_info

from crowdtext.cache import fingerprint
from crowdtext.errors import InputError
from crowdtext.lab.project import notebook_names, project_root, runs_folder

UNSTORED_TAG = "nbval-ignore-output"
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


def store(name: str) -> None:
    """Copy outputs into the source notebook, without progress bars, timings, paths or time stamps."""
    path = project_root() / "notebooks" / f"{name}.ipynb"
    notebook, executed = (nbformat.read(each, 4) for each in (path, runs_folder("demo") / path.name))
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    ran = [
        cell
        for cell in executed.cells
        if cell.cell_type == "code" and "injected-parameters" not in cell.metadata.get("tags", [])
    ]
    if [cell.source for cell in cells] != [
        cell.source for cell in ran
    ] or executed.metadata.papermill.exception:
        raise InputError(f"{path}: has not run to its end since it last changed. Run make demo.")
    for count, (cell, result) in enumerate(zip(cells, ran, strict=True), start=1):
        cell.execution_count = count
        is_stored = UNSTORED_TAG not in cell.metadata.get("tags", [])
        cell.outputs = [output for output in result.outputs if is_stored and output.get("name") != "stderr"]
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
    notebook.metadata["crowdtext"] = {
        "arithmetic": arithmetic_fingerprint(),
        "outputs": outputs_fingerprint(notebook),
    }
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for notebook_name in notebook_names():
        store(notebook_name)

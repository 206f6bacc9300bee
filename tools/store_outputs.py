"""`python -m tools.store_outputs` copies the outputs of the last `make demo` into the notebooks."""

import nbformat

from crowdtext.errors import InputError
from crowdtext.lab.project import notebook_names, project_root, runs_folder
from crowdtext.lab.stored_outputs import arithmetic_fingerprint, outputs_fingerprint

UNSTORED_TAG = "nbval-ignore-output"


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

"""The files that notebook 08 reads and writes, under the checks that the commands make."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from crowdtext.errors import InputError
from crowdtext.formats.tables.writers import WRITERS
from crowdtext.lab.project import OWN_DATA_NOTEBOOK, runs_folder
from crowdtext.merging.weights import KIND
from crowdtext.runtime.destinations import check_destinations, check_ending
from crowdtext.runtime.models.saved_model import kind_of


class Files(NamedTuple):
    """Those up to `model` are read, and the rest written. `None` is one that wasn't asked for."""

    export: Path
    gold: Path | None
    corrections: Path | None
    exclude: Path | None
    model: Path | None
    page: Path
    report_results: Path
    report_workers: Path
    delivery: Path | None
    workers: Path


def checked_files(export: Path, parameters: Mapping[str, Any]) -> Files:
    """It makes the output folder, and refuses whatever would replace an input or another output."""
    gold, corrections, exclude, model, output, delivery = (
        Path(parameters[name]).expanduser() if parameters[name] else None
        for name in ("gold", "corrections", "exclude", "model", "output", "delivery")
    )
    folder = output or runs_folder(parameters["profile"]) / OWN_DATA_NOTEBOOK
    files = Files(
        export,
        gold,
        corrections,
        exclude,
        model,
        page=folder / "report.html",
        report_results=folder / "report_results.csv",
        report_workers=folder / "report_workers.csv",
        delivery=folder / delivery if delivery else None,
        workers=folder / "workers.csv",
    )
    check_ending(files.delivery, WRITERS)
    if model:
        kind_of(model, KIND)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{folder}: can't be made a folder ({error.strerror}). Choose another `output`."
        ) from error
    outputs = {
        "the report": files.page,
        "the report's table of results": files.report_results,
        "the report's table of workers": files.report_workers,
        "the table of workers": files.workers if delivery else None,
        "`delivery`": files.delivery,
    }
    check_destinations(outputs, [export, gold, corrections, exclude], model)
    return files

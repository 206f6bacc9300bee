"""`python -m tools.results` rebuilds every table and figure from the records, and fails if one differs.

It runs each notebook without its cells tagged `live`, which are all that need a data set or a model.
With `--write`, what it rebuilds replaces what is in `figures/`. Name notebooks to rebuild only those.
"""

import argparse
import contextlib
import io
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
from PIL import Image

from crowdtext.errors import InputError
from crowdtext.lab.plots import DIGEST_KEY
from crowdtext.lab.project import OWN_DATA_NOTEBOOK, notebook_names, project_root, runs_folder
from crowdtext.lab.records import published_provenance, published_record

LIVE_TAG = "live"


def rebuild(name: str) -> Path:
    """Run the notebook's other cells in the demo profile, and return the folder of its results."""
    cells = nbformat.read(project_root() / "notebooks" / f"{name}.ipynb", 4).cells
    sources = [
        cell.source
        for cell in cells
        if cell.cell_type == "code" and LIVE_TAG not in cell.metadata.get("tags", [])
    ]
    namespace = {"In": sources}
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        for source in sources:
            exec(compile(source, name, "exec"), namespace)
            plt.close("all")
    return runs_folder("demo") / name / "results"


def contents(folder: Path) -> dict[str, object]:
    """Each table's text, and the digest of what each figure plots."""
    found: dict[str, object] = {path.name: path.read_text(encoding="utf-8") for path in folder.glob("*.csv")}
    for path in folder.glob("*.png"):
        with Image.open(path) as image:
            found[path.name] = image.info.get(DIGEST_KEY, "")
    return found


def differing(name: str) -> Iterator[tuple[Path, Path]]:
    """The (rebuilt, published) paths of what differs. Either may be missing."""
    for record in published_provenance(name).get("records_sha256", {}):
        published_record(name, record)
    rebuilt, published = rebuild(name), project_root() / "figures" / name
    new, old = contents(rebuilt), contents(published)
    for file in sorted(new | old):
        if new.get(file) != old.get(file):
            yield rebuilt / file, published / file


def main(names: list[str], write: bool) -> str | None:
    recorded = [name for name in notebook_names() if name != OWN_DATA_NOTEBOOK]
    if unknown := [name for name in names if name not in recorded]:
        return f"{unknown[0]}: has no results to rebuild. Choose from {', '.join(recorded)}."
    faults = []
    for name in names or recorded:
        for rebuilt, published in differing(name):
            if not write:
                faults.append(f"{published}: is not what the records give.")
            elif rebuilt.exists():
                shutil.copyfile(rebuilt, published)
            else:
                published.unlink()
        print(f"{name}: {len(contents(project_root() / 'figures' / name))} tables and figures rebuilt")
    return "\n".join([*faults, "If you changed a notebook's analysis, run make redraw."]) if faults else None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    plt.switch_backend("agg")
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"CROWDTEXT_RUNS": scratch, "CROWDTEXT_DATA": scratch, "HF_HUB_OFFLINE": "1"}
        try:
            sys.exit(main(arguments.notebooks, arguments.write))
        except InputError as error:
            sys.exit(str(error))

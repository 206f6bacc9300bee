"""Where things are in a checkout."""

import os
from pathlib import Path

from crowdtext.errors import InputError

PROFILES = ("demo", "cpu", "paper")
PROVENANCE = "provenance.json"
UNFINISHED = "unfinished"  # A run's results, until they are whole.
# It reports on the reader's own file, so it has no result to record.
OWN_DATA_NOTEBOOK = "08_your_own_data"
# It reads what the others recorded, so it is published after them.
SCOREBOARD_NOTEBOOK = "09_scoreboard"


def project_root() -> Path:
    """The checkout around the working folder, which is `notebooks/` in JupyterLab and under nbval."""
    for folder in (Path.cwd(), *Path.cwd().parents, *Path(__file__).parents):
        if (folder / "notebooks").is_dir() and (folder / "params").is_dir():
            return folder
    raise InputError(f"{Path.cwd()}: is not in a checkout of crowdtext. Run the notebook from one.")


def runs_folder(profile: str) -> Path:
    return Path(os.environ.get("CROWDTEXT_RUNS") or project_root() / "runs").resolve() / profile


def notebook_names() -> list[str]:
    return sorted(path.stem for path in (project_root() / "notebooks").glob("*.ipynb"))

"""`python -m tools.publish PROFILE NOTEBOOK...` copies finished runs to `figures/`."""

import json
import shutil
import sys

import yaml

from crowdtext.errors import InputError
from crowdtext.lab.project import (
    OWN_DATA_NOTEBOOK,
    PROVENANCE,
    SCOREBOARD_NOTEBOOK,
    UNFINISHED,
    notebook_names,
    project_root,
    runs_folder,
)
from crowdtext.runtime.files import read_text, sha256

# For a notebook that trains a shipped model: the folder that it writes, and the package that holds it.
SHIPPED = {
    "06_better_aggregation": ("shipped", "merging"),
    "07_better_emphasis": ("model", "emphasis"),
    "12_listening": ("shipped", "merging"),
}


def _check(profile: str, name: str) -> None:
    """Refuse a run that a reader couldn't repeat from its commit and the profile's parameter files."""
    path, cure = (
        runs_folder(profile) / name / "results" / PROVENANCE,
        f"Run make reproduce PROFILE={profile}.",
    )
    if not path.exists():
        raise InputError(f"{name} has not run to its end with the {profile} profile. {cure}")
    # It may have replaced the weights, which would then ship under an earlier run's provenance.
    if (runs_folder(profile) / name / UNFINISHED).exists():
        raise InputError(f"{name} has been started again since it last finished. {cure}")
    provenance = json.loads(read_text(path))
    if provenance["parameters"] != yaml.safe_load(
        read_text(project_root() / "params" / profile / f"{name}.yaml")
    ):
        raise InputError(f"{name} last ran with other parameters than those in params/{profile}. {cure}")
    # The scoreboard runs on tables that were only just published. A test repeats it instead.
    if provenance["commit"].endswith("-dirty") and name != SCOREBOARD_NOTEBOOK:
        raise InputError(f"{name} last ran with uncommitted changes. Commit them. {cure}")
    for source, used in provenance["inputs_sha256"].items():
        earlier = source.split("/")[0]
        if earlier in notebook_names():
            _check(profile, earlier)
            if sha256(runs_folder(profile) / source) != used:
                raise InputError(f"{source} has changed since {name} read it. {cure}")


def publish(profile: str, notebooks: list[str]) -> None:
    """Copy the notebooks' tables, figures, provenance and weights to ship, if all of them pass the checks."""
    if profile == "demo":
        raise InputError("The demo's scores claim nothing, so they are not published. Use PROFILE=cpu.")
    notebooks = [name for name in notebooks if name != OWN_DATA_NOTEBOOK]
    for name in notebooks:
        _check(profile, name)
    for name in notebooks:
        target = project_root() / "figures" / name
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(runs_folder(profile) / name / "results", target)
        if name in SHIPPED:
            written, package = SHIPPED[name]
            shipped = project_root() / "lib/crowdtext" / package / "shipped"
            shipped.mkdir(exist_ok=True)
            for file in (runs_folder(profile) / name / written).iterdir():
                shutil.copyfile(file, shipped / file.name)
    for bench in runs_folder(profile).glob("bench*.csv"):
        shutil.copy(bench, project_root() / "figures")


if __name__ == "__main__":
    try:
        publish(sys.argv[1], sys.argv[2:])
    except InputError as error:
        sys.exit(str(error))

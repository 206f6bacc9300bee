"""The one step that writes to `figures/`: `python -m crowdtext.lab.publish PROFILE NOTEBOOK...`."""

import json
import shutil
import sys

import yaml

from crowdtext.errors import InputError
from crowdtext.files import read_text
from crowdtext.lab.project import PROVENANCE, project_root, runs_folder


def publish(profile: str, notebooks: list[str]) -> None:
    """Copy the notebooks' tables, figures and provenance, if all ran to the end with the profile's file."""
    if profile == "demo":
        raise InputError("The demo's scores claim nothing, so they are not published. Use PROFILE=cpu.")
    results = {name: runs_folder(profile) / name / "results" for name in notebooks}
    for name, folder in results.items():
        cure = f"Run make reproduce PROFILE={profile}."
        if not (folder / PROVENANCE).exists():
            raise InputError(f"{name} has not run to its end with the {profile} profile. {cure}")
        used = json.loads(read_text(folder / PROVENANCE))["parameters"]
        if used != yaml.safe_load(read_text(project_root() / "params" / profile / f"{name}.yaml")):
            raise InputError(f"{name} last ran with other parameters than those in params/{profile}. {cure}")
    for name, folder in results.items():
        target = project_root() / "figures" / name
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(folder, target)


if __name__ == "__main__":
    try:
        publish(sys.argv[1], sys.argv[2:])
    except InputError as error:
        sys.exit(str(error))

"""The files that say how to install and cite the package agree with each other."""

import re
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

ROOT = next(folder for folder in Path(__file__).parents if (folder / "pyproject.toml").exists())
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_the_constraints_are_bare_versions_within_every_range():
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#"]
    assert all(re.fullmatch(r"[\w.-]+==[\w.]+", line) for line in lines)
    pins = {canonicalize_name(name): version for name, version in (line.split("==") for line in lines)}
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()):
        for each in map(Requirement, group):
            assert pins[canonicalize_name(each.name)] in each.specifier


def test_the_citation_is_of_this_release():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert (citation["version"], citation["license"]) == (version("crowdtext"), PROJECT["license"])


@pytest.mark.parametrize("minor", range(10, 15))
def test_make_stops_at_once_on_a_python_outside_the_range(minor, tmp_path):
    """A stand-in gives that version to `python -c`, and fails in its own way at anything else."""
    python = tmp_path / "python"
    python.write_text(
        '#!/bin/sh\n[ "$1" = -c ] || { echo "went on" >&2; exit 1; }\n'
        f'exec "{sys.executable}" -c "import sys; sys.version_info = (3, {minor}, 0); $2"\n'
    )
    python.chmod(0o755)
    command = ["make", "lint", f"PYTHON={python}", f"VENV={tmp_path / 'venv'}"]
    error = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stderr
    is_allowed = f"3.{minor}" in SpecifierSet(PROJECT["requires-python"])
    assert ("went on" in error, "needs Python 3.11 to 3.13" in error) == (is_allowed, not is_allowed)

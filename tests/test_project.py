import json
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import yaml
from packaging.requirements import Requirement

from crowdtext.lab.parameters import DROPPED
from crowdtext.lab.project import OWN_DATA_NOTEBOOK, SCOREBOARD_NOTEBOOK, notebook_names
from crowdtext.sample import FOLDER
from crowdtext.sample.simulate import sample_files

ROOT = Path(__file__).parent.parent
CONDA_NAMES = {
    "dask-core": "dask",
    "pysoundfile": "soundfile",
    "pytorch": "torch",
    "matplotlib-base": "matplotlib",
    "huggingface_hub": "huggingface-hub",
}


def versions(lines):
    return {CONDA_NAMES.get(each.name, each.name): each.specifier for each in map(Requirement, lines)}


def test_the_conda_environment_asks_for_what_pyproject_does():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    *from_conda, from_pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    from_pip["pip"].remove("--editable .")
    environment = versions(from_conda + from_pip["pip"])
    assert environment.pop("python") == project["requires-python"]
    del environment["pip"]
    assert environment == versions(project["dependencies"] + extras)


def test_the_sample_is_what_its_script_writes():
    for name, content in sample_files().items():
        assert (FOLDER / name).read_text() == content


@pytest.mark.parametrize("name", [name for name in notebook_names() if name != OWN_DATA_NOTEBOOK])
def test_the_recorded_results_are_from_a_commit_and_todays_parameter_file(name):
    provenance = json.loads((ROOT / "figures" / name / "provenance.json").read_text())
    today, defaults = (
        yaml.safe_load((ROOT / f"params/{profile}/{name}.yaml").read_text())
        for profile in (provenance["parameters"]["profile"], "demo")
    )
    recorded = {key: value for key, value in provenance["parameters"].items() if key not in DROPPED}
    # A parameter that is newer than the recording defaults to what the notebook did then.
    assert defaults | recorded == today
    assert name == SCOREBOARD_NOTEBOOK or int(provenance["commit"], 16)


def test_the_readmes_emphasis_score_is_the_recorded_one():
    score = pd.read_csv(ROOT / "figures/07_better_emphasis/shipped.csv")["dev"].item()
    assert f"Our emphasis model scores {score:.3f} on dev" in (ROOT / "README.md").read_text()


def test_the_readmes_claims_for_fast_and_best_are_the_recorded_ones():
    removed = pd.read_csv(ROOT / "figures/06_better_aggregation/scores.csv", index_col=[0, 1])["removed"][
        "VLDB"
    ]
    speed = pd.read_csv(ROOT / "figures/bench.csv", index_col=0)["speed against ROVER"]["fast"]
    claim = f"{removed['fast']:.0f}% of ROVER's errors, at {speed:.1f} times its speed, and `best` removes "
    assert f"{claim}{removed['best']:.0f}%" in (ROOT / "README.md").read_text()


def test_the_readmes_claim_for_bart_is_the_recorded_one():
    scores = pd.read_csv(ROOT / "figures/13_bart_scaling/large.csv", index_col=0)["ours"]
    removed = scores["ROVER's errors removed (%)"]
    assert f"Our large BART removes {removed:.0f}%" in (ROOT / "README.md").read_text()


def test_the_readmes_claim_for_the_recordings_is_the_recorded_one():
    removed = pd.read_csv(ROOT / "figures/12_listening/removed.csv", index_col=0)["removed (%)"][7]
    assert f"The recordings remove another {removed:.0f}%" in (ROOT / "README.md").read_text()

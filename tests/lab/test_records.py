"""The published records, and how a run's results replace the last one's."""

import base64
import shutil
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from crowdtext import InputError
from crowdtext.lab import records
from crowdtext.lab.experiment import Experiment
from crowdtext.lab.project import OWN_DATA_NOTEBOOK, notebook_names, runs_folder

ROOT = Path(__file__).parents[2]


def test_a_record_that_is_cut_short_is_refused(tmp_path, monkeypatch):
    name = "06_better_aggregation"
    shutil.copytree(ROOT / "figures" / name, tmp_path / "figures" / name)
    monkeypatch.setattr(records, "project_root", lambda: tmp_path)
    path = records.published_record(name, "tasks")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(InputError, match="cut short"):
        records.published_record(name, "tasks")


# Notebook 08 has no results of its own, and links to a figure of notebook 06.
@pytest.mark.parametrize("name", [name for name in notebook_names() if name != OWN_DATA_NOTEBOOK])
def test_a_notebook_opens_with_a_published_figure(name):
    opening = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4).cells[:6]
    outputs = [output.get("data", {}) for cell in opening for output in cell.get("outputs", [])]
    shown = {base64.b64decode(data["image/png"]) for data in outputs if "image/png" in data}
    assert shown & {path.read_bytes() for path in (ROOT / "figures" / name).glob("*.png")}


def test_word_accuracy_from_records_matches_a_worked_example():
    truths = pd.Series({"right": "we sail", "one of four": "we sail at dawn", "none": "aye", "long": "aye"})
    texts = pd.Series({"right": "We sail.", "one of four": "we sale at dawn", "long": "no no no"})
    assert records.accuracy_of(records.error_records(truths, texts)).tolist() == [100, 75, 0, 0]


def test_a_gain_is_paired_on_the_seeds_that_both_models_have():
    gold = pd.DataFrame({"sentence": [0, 0, 1, 1], "emphasis": [1, 0, 1, 0]})
    right, half, wrong = [1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 0, 1]
    better = records.match_records(gold, {0: wrong, 1: right, 2: right}, ["seed"])
    worse = records.match_records(gold, {2: wrong, 1: half}, ["seed"])
    assert records.paired_gain(better, worse).mean == 0.75


def test_the_last_results_stay_until_a_run_finishes(tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_RUNS", str(tmp_path))
    results = runs_folder("demo") / "trial" / "results"

    def run_writing(table):
        experiment = Experiment("trial", {"In": ['profile: str = "demo"'], "profile": "demo"})
        experiment.table(table, pd.DataFrame({"score": [1]}))
        return experiment

    run_writing("first").finish()
    second = run_writing("second")
    assert {path.name for path in results.iterdir()} == {"first.csv", "provenance.json"}
    second.finish()
    assert {path.name for path in results.iterdir()} == {"second.csv", "provenance.json"}

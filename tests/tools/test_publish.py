import json

import pytest

from crowdtext import InputError
from tools.publish import SHIPPED, publish


def provenance(**changes):
    return json.dumps({"parameters": {"seed": 0}, "commit": "abc", "inputs_sha256": {}} | changes)


@pytest.fixture
def results(tmp_path, monkeypatch):
    """A checkout with one notebook that has run, and an older published result."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CROWDTEXT_RUNS", raising=False)
    files = {
        "notebooks/01.ipynb": "",
        "params/cpu/01.yaml": "seed: 0",
        "params/cpu/02.yaml": "seed: 0",
        "runs/cpu/02/results/provenance.json": provenance(inputs_sha256={"01/predictions.csv": "older"}),
        "figures/01/old.csv": "",
        "runs/cpu/01/predictions.csv": "",
        "runs/cpu/01/results/new.csv": "",
        "runs/cpu/01/results/provenance.json": provenance(),
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    return tmp_path / "runs/cpu/01/results"


def published(root):
    return sorted(path.name for path in (root / "figures/01").iterdir())


@pytest.mark.usefixtures("results")
def test_results_replace_the_old_ones_and_predictions_stay_out(tmp_path):
    publish("cpu", ["01", "08_your_own_data"])
    assert published(tmp_path) == ["new.csv", "provenance.json"]


def test_weights_go_into_the_package_and_the_benchmark_into_figures(results, tmp_path, monkeypatch):
    monkeypatch.setitem(SHIPPED, "01", SHIPPED["06_better_aggregation"])
    package = tmp_path / "lib/crowdtext/merging/shipped"
    package.mkdir(parents=True)
    (results.parent / "shipped").mkdir()
    (results.parent / "shipped/fast.safetensors").write_text("weights")
    (tmp_path / "runs/cpu/bench.csv").write_text("times")
    publish("cpu", ["01"])
    assert (package / "fast.safetensors").read_text() == "weights"
    assert (tmp_path / "figures/bench.csv").read_text() == "times"


def test_the_demo_an_altered_run_and_an_unfinished_one_are_refused(results, tmp_path):
    with pytest.raises(InputError, match="claim nothing"):
        publish("demo", ["01"])
    (results / "provenance.json").write_text(provenance(parameters={"seed": 1}))
    with pytest.raises(InputError, match="other parameters"):
        publish("cpu", ["01"])
    (results / "provenance.json").write_text(provenance(commit="abc-dirty"))
    with pytest.raises(InputError, match="uncommitted"):
        publish("cpu", ["01"])
    (results / "provenance.json").write_text(provenance())
    (results.parent / "unfinished").mkdir()
    with pytest.raises(InputError, match="started again"):
        publish("cpu", ["01"])
    (results / "provenance.json").unlink()
    with pytest.raises(InputError, match="has not run to its end"):
        publish("cpu", ["01"])
    assert published(tmp_path) == ["old.csv"]


@pytest.mark.usefixtures("results")
def test_a_run_on_an_earlier_notebooks_outdated_file_is_refused():
    with pytest.raises(InputError, match="has changed since 02 read it"):
        publish("cpu", ["02"])

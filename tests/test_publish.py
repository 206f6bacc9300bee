import json

import pytest

from crowdtext import InputError
from crowdtext.lab.publish import publish


@pytest.fixture
def results(tmp_path, monkeypatch):
    """A checkout with one notebook that has run, and an older published result."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CROWDTEXT_RUNS", raising=False)
    files = {
        "notebooks/01.ipynb": "",
        "params/cpu/01.yaml": "seed: 0",
        "figures/01/old.csv": "",
        "runs/cpu/01/predictions.csv": "",
        "runs/cpu/01/results/new.csv": "",
        "runs/cpu/01/results/provenance.json": json.dumps({"parameters": {"seed": 0}}),
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    return tmp_path / "runs/cpu/01/results"


def published(root):
    return sorted(path.name for path in (root / "figures/01").iterdir())


@pytest.mark.usefixtures("results")
def test_results_replace_the_old_ones_and_predictions_stay_out(tmp_path):
    publish("cpu", ["01"])
    assert published(tmp_path) == ["new.csv", "provenance.json"]


def test_the_demo_an_altered_run_and_an_unfinished_one_are_refused(results, tmp_path):
    with pytest.raises(InputError, match="claim nothing"):
        publish("demo", ["01"])
    (results / "provenance.json").write_text(json.dumps({"parameters": {"seed": 1}}))
    with pytest.raises(InputError, match="other parameters"):
        publish("cpu", ["01"])
    (results / "provenance.json").unlink()
    with pytest.raises(InputError, match="has not run to its end"):
        publish("cpu", ["01"])
    assert published(tmp_path) == ["old.csv"]

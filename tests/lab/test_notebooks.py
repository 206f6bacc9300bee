"""The notebooks' parameters and stored outputs. nbval runs the notebooks themselves."""

import ast
import json
import re
import shutil
import subprocess
import sys
import warnings
from functools import cache
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
import papermill
import pytest
import yaml
from papermill.translators import PythonTranslator

from crowdtext import InputError
from crowdtext.aggregation.bart.fine_tuning import Recipe
from crowdtext.emphasis import EmphasisModel, match, read_semeval
from crowdtext.emphasis.paper.network import Architecture
from crowdtext.emphasis.paper.training import Schedule
from crowdtext.emphasis.tuned import search
from crowdtext.formats.spans.semeval import sentences_of
from crowdtext.lab.parameters import DROPPED, checked_parameters
from crowdtext.lab.project import OWN_DATA_NOTEBOOK, PROFILES, notebook_names
from crowdtext.lab.stored_outputs import arithmetic_fingerprint, outputs_fingerprint
from crowdtext.sample import FOLDER

ROOT = Path(__file__).parents[2]


@cache
def code_cells(name):
    return [
        cell for cell in nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4).cells if cell.cell_type == "code"
    ]


def profile_file(profile, name):
    return yaml.safe_load((ROOT / f"params/{profile}/{name}.yaml").read_text())


def parameters_cell(name):
    (source,) = (cell.source for cell in code_cells(name) if "parameters" in cell.metadata.get("tags", []))
    return source


def parameters_after_injecting(name, injected):
    namespace = {"In": ["", parameters_cell(name), PythonTranslator.codify(injected)]}
    for source in namespace["In"]:
        exec(source, namespace)
    return checked_parameters(namespace)


@pytest.mark.parametrize("name", notebook_names())
def test_every_profile_sets_every_parameter_and_the_defaults_are_the_demos(name):
    assert parameters_after_injecting(name, {}) == profile_file("demo", name)
    for profile in PROFILES:
        values = profile_file(profile, name)
        assert parameters_after_injecting(name, values) == values
        assert values["profile"] == profile
        assert set(papermill.inspect_notebook(str(ROOT / f"notebooks/{name}.ipynb"))) == set(values)


def test_the_parameter_files_of_earlier_releases_open_with_their_values(caplog):
    for line in (ROOT / "tests/stored_formats/parameters.jsonl").read_text().splitlines():
        release, name, values = json.loads(line)
        caplog.clear()
        kept = {key: value for key, value in values.items() if key not in DROPPED}
        assert parameters_after_injecting(name, values).items() >= kept.items(), (release, name)
        assert all(f"{key} is ignored" in caplog.text for key in values.keys() - kept.keys())


def names_read(name):
    """The variables that a notebook's cells read, and the fields of the settings that they pick."""
    nodes = [node for cell in code_cells(name) for node in ast.walk(ast.parse(cell.source))]
    read, imported = {"profile", "sample_results"}, {}  # `Experiment` reads those two.
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            exec(ast.unparse(node), imported)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            read.add(node.id)
        elif isinstance(node, ast.Attribute) and node.attr == "picked_from":
            read |= set(imported[node.value.id].model_fields)
    return read


# Notebook 08 hands its parameters to the library by name, and test_own_data.py tries them.
@pytest.mark.parametrize("name", [name for name in notebook_names() if name != OWN_DATA_NOTEBOOK])
def test_every_parameter_is_read_or_said_to_be_ignored(name):
    promised = {line.split(":")[0] for line in parameters_cell(name).splitlines() if "ignored" not in line}
    assert promised - names_read(name) == set()


def page(name, parameters):
    """What the cells show, as far as the last one that reads one of `parameters`."""
    defaults, *sources = (cell.source for cell in code_cells(name))
    while not re.search(rf"\b({'|'.join(parameters)})\b", sources[-1]):
        sources.pop()
    sources = [defaults, PythonTranslator.codify(parameters), *sources]
    namespace, shown = {"In": sources}, []
    for source in sources:
        body = ast.parse(source).body
        last = ast.unparse(body.pop()) if isinstance(body[-1], ast.Expr) else "None"
        exec(ast.unparse(ast.Module(body, [])), namespace)
        if isinstance(value := eval(last, namespace), pd.DataFrame):
            shown.append(value.to_csv())
        plt.close("all")
    return shown


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize("name", ["01_data_analysis", "04_length_vs_score"])
def test_the_seed_and_the_resamples_change_the_page(name, tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_RUNS", str(tmp_path))
    plt.switch_backend("agg")
    few = {"resamples": 3, "seed": 0}
    first, again, reseeded, longer = (
        page(name, few | change) for change in [{}, {}, {"seed": 1}, {"resamples": 6}]
    )
    assert first == again
    assert first not in (reseeded, longer)


def test_the_paper_profile_has_the_published_settings():
    # Neither paper states a precision.
    for name in ("02_emphasis_training", "03_crowd_init_ablation", "11_emphasis_readings"):
        assert Architecture.picked_from(profile_file("paper", name)) == Architecture()
        assert Schedule.picked_from(profile_file("paper", name)) == Schedule(precision="auto")
    values = profile_file("paper", "05_bart_aggregation")
    assert Recipe.picked_from(values) == Recipe(precision="auto")
    assert (values["protocol"], values["beams"], values["orders"]) == ("official", 5, 20)


@pytest.mark.parametrize("told", [True, False])
def test_a_parameter_file_that_decides_on_the_start_token_is_obeyed(told):
    values = parameters_after_injecting("05_bart_aggregation", {"learn_start_token": told})
    assert Recipe.picked_from(values).learn_start_token is told


@pytest.mark.parametrize(
    ("injected", "message"),
    [
        ({"epoch": 2}, "Unknown parameter 'epoch'. Did you mean 'epochs'?"),
        (yaml.safe_load("learning_rate: 4e-6"), "must be float, but is '4e-6'. YAML reads"),
        ({"dropout": "false"}, "must be bool"),
        ({"epochs": True}, "must be int"),
        ({"beams": 2.5}, "must be int"),
        ({"beams": 0}, "beams is 0, but must be 1 or more"),
        ({"seed": -1}, "seed is -1, but must be from 0 to"),
        ({"profile": "Demo"}, "profile is 'Demo', but must be demo or cpu or paper"),
        ({"protocol": "full"}, "protocol is 'full', but must be compact or official"),
    ],
)
def test_a_wrong_parameter_is_named(injected, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parameters_after_injecting("05_bart_aggregation", injected)


def test_a_value_out_of_range_is_named():
    with pytest.raises(InputError, match="batch_size is 0: Input should be greater than 0"):
        Schedule(batch_size=0)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"resample": 3}, "Unknown parameter"),
        ({"sample_results": True}, "Run notebooks/02_emphasis_training"),
    ],
)
def test_papermill_stops_on_a_misspelt_parameter_or_a_missing_input(
    tmp_path, monkeypatch, parameters, message
):
    monkeypatch.setenv("CROWDTEXT_RUNS", str(tmp_path))
    with pytest.raises(papermill.PapermillExecutionError) as stopped:
        papermill.execute_notebook(ROOT / "notebooks/04_length_vs_score.ipynb", None, parameters)
    assert message in stopped.value.evalue


@pytest.mark.parametrize("name", notebook_names())
def test_every_stored_output_is_compared_and_holds_no_path_or_time(name):
    cells = code_cells(name)
    assert all(cell.execution_count for cell in cells)
    assert sum(bool(cell.outputs) for cell in cells) > len(cells) / 2
    for cell in cells:
        assert not (cell.outputs and re.search("nbval", str(cell.metadata) + cell.source, re.IGNORECASE))
        assert set(cell.metadata) <= {"tags"}
        assert not any(output.get("name") == "stderr" for output in cell.outputs)


@pytest.mark.parametrize("name", notebook_names())
def test_every_link_leads_to_a_file_in_the_checkout(name):
    cells = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    targets = re.findall(r"\]\((?!https://|#)([^)#]+)", prose)
    assert [target for target in targets if not (ROOT / "notebooks" / target).exists()] == []


def test_the_next_links_follow_the_readmes_table_through_every_notebook():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    path = re.findall(r"^\| \[.*?\]\(notebooks/(\w+)\.ipynb\)", readme, re.MULTILINE)
    assert sorted(path) == notebook_names()
    for name, following in pairwise([*path, None]):
        ending = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4).cells[-1].source
        links = re.findall(r"Next: \[.*\]\((\w+)\.ipynb\)", ending)
        assert links == ([following] if following else []), name


def test_nbval_fails_on_a_changed_number(tmp_path):
    shutil.copy(ROOT / "notebooks/conftest.py", tmp_path)
    stored = [("0.7123", []), ("0.7124", []), ("0.7124", ["trained"]), ("0.8123", ["trained"]), (None, [])]
    cells = [
        nbformat.v4.new_code_cell(
            "print(0.7123)",
            execution_count=text and 1,
            metadata={"tags": tags},
            outputs=[nbformat.v4.new_output("stream", text=f"{text}\n")] if text else [],
        )
        for text, tags in stored
    ]
    as_stored = outputs_fingerprint(nbformat.v4.new_notebook(cells=cells))
    stamps = {
        "here": {"arithmetic": arithmetic_fingerprint(), "outputs": as_stored},
        "elsewhere": {"arithmetic": "other", "outputs": as_stored},
        "edited": {"arithmetic": "other", "outputs": "other"},
    }
    for name, stamp in stamps.items():
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"crowdtext": stamp})
        (tmp_path / f"{name}.ipynb").write_text(json.dumps(notebook))
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-rp"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.findall(r"PASSED (\w+).ipynb::Cell (\d)", report) == [
        ("edited", "0"),
        ("elsewhere", "0"),
        ("elsewhere", "2"),
        ("here", "0"),
    ]
    assert "8 failed, 4 passed, 3 errors" in report


def test_notebook_07_teaches_from_every_source_and_records_the_saved_models_score(
    tiny_bert, tmp_path, monkeypatch
):
    """The demo has no time for the slides and the written lines."""
    monkeypatch.setenv("CROWDTEXT_RUNS", str(tmp_path))
    other = str(shutil.copytree(tiny_bert, tmp_path / "other"))
    parameters = {"encoder": tiny_bert, "student": tiny_bert, "other_encoders": [other], "study_epochs": 1}
    parameters |= {"with_slides": True, "unlabelled_lines": 2, "sample_results": True}
    papermill.execute_notebook(ROOT / "notebooks/07_better_emphasis.ipynb", None, parameters)
    folder = tmp_path / "demo/07_better_emphasis"
    lessons = pd.read_csv(folder / "results/sample_records/lessons.csv", index_col=0)["sentences"]
    assert lessons.index.tolist() == ["SemEval", "Slides", "Unlabelled"]
    assert 8 < lessons["Unlabelled"] <= 10  # The sample has eight test sentences.
    dev = read_semeval(FOLDER / "emphasis_dev.tsv")
    score = match(dev, EmphasisModel.load(folder / "model", "float32").predict(sentences_of(dev)))
    assert pd.read_csv(folder / "results/shipped.csv")["dev"].item() == round(score, 4)


def test_no_model_in_notebook_18_learns_from_the_fold_that_scores_it(tiny_bert, tmp_path, monkeypatch):
    """It runs in this process, so that each training can be watched."""
    monkeypatch.setenv("CROWDTEXT_RUNS", str(tmp_path))
    plt.switch_backend("agg")
    seen, tune = {}, search.tune

    def watched(design, tuning, train, select, cache, start=None):
        run = tune(design, tuning, train, select, cache, start)
        seen[run.adapter] = set(search.text_hashes(train)) | seen.get(start, set())
        return run

    monkeypatch.setattr(search, "tune", watched)
    parameters = {"large_encoder": tiny_bert, "small_encoder": tiny_bert, "sample_results": True}
    defaults, *sources = (cell.source for cell in code_cells("18_larger_student"))
    run = {"In": [defaults, PythonTranslator.codify(parameters), *sources]}
    with warnings.catch_warnings(action="ignore"):  # Of figures that can't be shown.
        for source in run["In"]:
            exec(source, run)
    plt.close("all")

    def learnt(own, words):
        return seen[own.adapter] & set(search.text_hashes(words))

    train, folds = run["train"], search.folds_of(run["train"])
    trials = [(key[1], own) for key, own in run["trial"].items() if own.adapter in seen]
    assert len(trials) == 18
    assert all(learnt(own, train) and not learnt(own, train[folds == fold]) for fold, own in trials)
    assert sum(bool(learnt(own, run["unlabelled"])) for _, own in trials) == 14  # All but the teachers.

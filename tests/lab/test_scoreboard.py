import html
import json
import shutil
from math import nan

import nbformat
import pandas as pd
import papermill
import pytest

from crowdtext import InputError
from crowdtext.evaluation.intervals import DIFFERS, HOLDS, INCONCLUSIVE, Interval
from crowdtext.lab.claims import Claim, judge, read_claims
from crowdtext.lab.project import SCOREBOARD_NOTEBOOK, project_root
from crowdtext.lab.verdicts import (
    NOT_RUN,
    UNCHECKED,
    counted,
    gained,
    measured,
    mostly,
    not_gained,
    observed,
)
from crowdtext.runtime.files import sha256
from tools.headline import current_readme

ROOT = project_root()
PUBLISHED = ROOT / "figures" / SCOREBOARD_NOTEBOOK


@pytest.mark.parametrize(
    ("finding", "verdict"),
    [
        (counted(960, 960), HOLDS),
        (counted(960, 961), DIFFERS),
        (counted(6.18, 6.188, 2), HOLDS),
        (counted(6.18, 6.19, 2), DIFFERS),
        (counted(6.18, 6.172, 2), DIFFERS),
        (measured(0.75, Interval(0.74, 0.73, 0.746), 2), HOLDS),
        (measured(0.75, Interval(0.74, 0.73, 0.746), 4), DIFFERS),
        (measured(0.72, Interval(0.74, 0.73, 0.746), 2), DIFFERS),
        (measured(0.28, Interval(0.284, nan, nan), 2), HOLDS),
        (measured(0.13, Interval(0.154, nan, nan), 2), INCONCLUSIVE),
        (measured(0.75, Interval(0.75, 0.745, 0.755), 4, 0.01), HOLDS),
        (measured(0.75, Interval(0.745, 0.742, 0.748), 4, 0.01), HOLDS),
        (measured(0.75, Interval(0.75, 0.70, 0.80), 4, 0.01), INCONCLUSIVE),
        (measured(0.75, Interval(0.72, 0.70, 0.74), 4, 0.01), DIFFERS),
        (gained(Interval(2, 1, 3), 9), HOLDS),
        (gained(Interval(-2, -3, -1)), DIFFERS),
        (gained(Interval(0, -1, 1), 2), DIFFERS),
        (gained(Interval(0, -1, 1), 0.5), INCONCLUSIVE),
        (gained(Interval(1, 0, 2)), INCONCLUSIVE),
        (gained(Interval(5, nan, nan), 5), INCONCLUSIVE),
        (not_gained(Interval(0, -3, 0.5), 1), HOLDS),
        (not_gained(Interval(0, -3, 3), 1), INCONCLUSIVE),
        (not_gained(Interval(2, 0.5, 3), 1), DIFFERS),
        (not_gained(Interval(0, nan, nan), 1), INCONCLUSIVE),
        (measured(45, Interval(28, 20, 35), 0).of_a_smaller_run("", is_as_good=False), INCONCLUSIVE),
        (measured(45, Interval(35, 28, 42), 0, 22).of_a_smaller_run("", is_as_good=False), INCONCLUSIVE),
        (measured(45, Interval(60, 55, 65), 0).of_a_smaller_run("", is_as_good=True), HOLDS),
        (mostly(Interval(70, 51, 85)), HOLDS),
        (mostly(Interval(70, 45, 85)), INCONCLUSIVE),
        (mostly(Interval(30, 15, 49)), DIFFERS),
        (observed(58, 50), HOLDS),
        (observed(0, 0), DIFFERS),
    ],
)
def test_verdicts_on_worked_examples(finding, verdict):
    assert finding.verdict == verdict


def claim(**columns):
    return Claim(**dict.fromkeys(Claim._fields, "") | {"table": "02/claims", "row": "A"} | columns)


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        (claim(rule="count", theirs="0.7"), HOLDS),
        (claim(rule="count", theirs="0.70"), DIFFERS),
        (claim(rule="gain"), HOLDS),
        (claim(rule="loss"), DIFFERS),
        (claim(rule="score", theirs="0.75", tolerance="0.1"), HOLDS),
        (claim(rule="score", theirs="0.75", tolerance="0.01"), INCONCLUSIVE),
        (claim(rule="gain", row="B"), NOT_RUN),
        (claim(rule="none", table=""), UNCHECKED),
    ],
)
def test_a_line_of_the_claims_file_gets_its_verdict(line, verdict):
    assert judge(line, {"02/claims": {"A": Interval(0.73, 0.68, 0.78)}}, {}).verdict == verdict


def test_an_unknown_rule_is_named(write):
    with pytest.raises(InputError, match="'A wins' has the rule 'gian'"):
        read_claims(write(f"{','.join(Claim._fields)}\nEmphasis,Claims,A wins,,gian,,,,,,\n"))


def test_the_scoreboard_agrees_with_the_notebooks_on_the_papers_figures_and_on_verdicts():
    board, compared = pd.read_csv(PUBLISHED / "scoreboard.csv"), set()
    for line, verdict in zip(read_claims(ROOT / "notebooks/09_claims.csv"), board["verdict"], strict=True):
        for path in ROOT.glob(f"figures/{line.table.replace('/', '_*/')}.csv"):
            table = pd.read_csv(path)
            labels = table.iloc[:, : 1 + (line.table in ("01/emphasis_counts", "02/table1_by_m"))]
            row = table[labels.agg(": ".join, axis="columns") == line.row].squeeze().dropna()
            assert row.get("paper", line.value) == pytest.approx(line.value, nan_ok=True), line
            if line.rule == "gain":
                assert row["verdict"] == verdict, line
                compared.add(verdict)
    assert compared == {HOLDS, DIFFERS, INCONCLUSIVE}


def test_no_reason_is_cut_short_on_the_page():
    notebook = nbformat.read(ROOT / f"notebooks/{SCOREBOARD_NOTEBOOK}.ipynb", 4)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = html.unescape("".join(output.get("data", {}).get("text/html", "") for output in outputs))
    assert [each for each in pd.read_csv(PUBLISHED / "scoreboard.csv")["reason"] if each not in shown] == []


def test_the_published_scoreboard_is_what_the_notebook_makes_of_figures(tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_RUNS", str(tmp_path))
    papermill.execute_notebook(ROOT / f"notebooks/{SCOREBOARD_NOTEBOOK}.ipynb", None)
    fresh, published = (
        {path.name: path.read_text(encoding="utf-8") for path in folder.glob("*.csv")}
        for folder in (tmp_path / "demo" / SCOREBOARD_NOTEBOOK / "results", PUBLISHED)
    )
    assert fresh == published, "Run make scoreboard."


def test_your_own_run_may_leave_out_the_long_notebooks(tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_RUNS", str(tmp_path))
    for folder in (ROOT / "figures").glob("0[1-7]_*"):
        shutil.copytree(folder, tmp_path / "cpu" / folder.name / "results")
    notebook = ROOT / f"notebooks/{SCOREBOARD_NOTEBOOK}.ipynb"
    papermill.execute_notebook(notebook, None, {"profile": "cpu", "source": "runs"})
    own, published = (
        pd.read_csv(folder / "scoreboard.csv", index_col=[0, 1, 2])
        for folder in (tmp_path / "cpu" / SCOREBOARD_NOTEBOOK / "results", PUBLISHED)
    )
    assert own.index.equals(published.index)
    assert set(own["reason"][own["verdict"] == NOT_RUN]) == {f"notebook {n} tests it" for n in (11, 13, 17)}
    assert NOT_RUN not in set(published["verdict"])


def test_the_readmes_table_is_the_scoreboards():
    assert (ROOT / "README.md").read_text(encoding="utf-8") == current_readme(), "Run make scoreboard."


def test_the_readmes_figure_was_drawn_from_todays_tables():
    assert f"figures/{SCOREBOARD_NOTEBOOK}/scoreboard.png" in (ROOT / "README.md").read_text(encoding="utf-8")
    used = json.loads((PUBLISHED / "provenance.json").read_text())["inputs_sha256"]
    assert used
    assert used == {name: sha256(ROOT / name) for name in used}, "Run make scoreboard."

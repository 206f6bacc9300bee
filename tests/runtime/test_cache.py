"""A step's folder follows the code behind it, and nothing else."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import crowdtext
from crowdtext.aggregation import Fast
from crowdtext.emphasis import match, read_semeval
from crowdtext.emphasis.paper.features import Corpus
from crowdtext.emphasis.paper.training import planned_run
from crowdtext.emphasis.pieces import WordPieces
from crowdtext.runtime.cache import Step, code_behind
from crowdtext.runtime.models.revisions import PINNED
from crowdtext.runtime.source_code import SourceCode

TOY = {
    "__init__.py": "from toy.rates import RATE",
    "rates.py": "RATE = 1\nUNUSED = 2\nTABLE = {}\nTABLE['a'] = 3\nprint(4)",
    "layers.py": "from math import sin as wave\nclass Layer:\n 'Doc.'\n size = wave(5)\nSPARE = 6",
    "late.py": "from .rates import TABLE\ndef finish(): return TABLE, 7",
    "whole.py": "def part(): return 8",
    "merging.py": "def merge(): return 9",
    "train.py": "from toy import RATE, whole\nfrom toy.layers import Layer\n"
    "def fit(layer: 'Layer'):\n from toy.late import finish\n return finish(RATE), whole.part()  # why",
}
MAKE_STEPS = """
import json, sys
from pathlib import Path
from crowdtext.emphasis import read_semeval
from {features} import Corpus
from {training} import Architecture, Schedule, planned_run
from crowdtext.sample import FOLDER
cache = Path(sys.argv[2])
corpus = Corpus.encode(read_semeval(FOLDER / "emphasis_dev.tsv"), sys.argv[1], "max", cache)
run = planned_run(Architecture(), Schedule(), 0, corpus, corpus, cache)
print(json.dumps([corpus.step.folder.name, run.step.folder.name]))
"""


def reached(folder, files):
    shutil.rmtree(folder / "toy", ignore_errors=True)
    for name, text in files.items():
        (folder / "toy" / name).parent.mkdir(exist_ok=True)
        (folder / "toy" / name).write_text(text)
    return SourceCode(folder / "toy").reached_from(["toy.train"])


def edited(old, new):
    assert any(old in text for text in TOY.values())
    return {name: text.replace(old, new) for name, text in TOY.items()}


@pytest.mark.parametrize(("old", "new"), [*((number, "0") for number in "134578"), ("sin", "cos")])
def test_an_edit_to_code_that_can_be_reached_counts(old, new, tmp_path):
    assert reached(tmp_path, edited(old, new)) != reached(tmp_path, TOY)


@pytest.mark.parametrize(
    ("old", "new"), [("2", "0"), ("6", "0"), ("9", "0"), ("Doc", "Text"), ("why", "how"), ("= 1", "=  (1)")]
)
def test_other_code_comments_docstrings_and_formatting_do_not(old, new, tmp_path):
    assert reached(tmp_path, edited(old, new)) == reached(tmp_path, TOY)


def test_nor_does_moving_a_file(tmp_path):
    moved = edited("toy.layers", "toy.paper.network")
    moved["paper/network.py"] = moved.pop("layers.py")
    assert reached(tmp_path, moved) == reached(tmp_path, TOY)


def test_features_and_runs_outlive_an_edit_to_merging_but_not_to_the_word_pieces(tiny_bert, tmp_path):

    library = Path(crowdtext.__file__).parent
    shutil.copytree(library, tmp_path / "crowdtext", ignore=shutil.ignore_patterns("*.safetensors"))
    script = MAKE_STEPS.format(features=Corpus.__module__, training=planned_run.__module__)

    def folders_after_editing(thing):
        path = tmp_path / Path(sys.modules[thing.__module__].__file__).relative_to(library.parent)
        path.write_text(path.read_text().replace("    def __init__", "    edited = 1\n    def __init__"))
        assert "edited = 1" in path.read_text()
        command = [sys.executable, "-c", script, tiny_bert, tmp_path / "cache"]
        return set(json.loads(subprocess.check_output(command, cwd=tmp_path)))

    here = {"__name__": "__main__"}
    exec(
        script.replace("sys.argv[1]", repr(tiny_bert)).replace("sys.argv[2]", repr(str(tmp_path / "cache"))),
        here,
    )
    before = {here[name].step.folder.name for name in ("corpus", "run")}
    assert folders_after_editing(Fast) == before
    assert not folders_after_editing(WordPieces) & before


def test_a_notebooks_step_covers_what_the_notebook_imported(tmp_path):
    def folder(**names):
        return eval("Step(cache, 'scores', {})", {"Step": Step, "cache": tmp_path, **names}).folder

    assert folder(match=match) == folder(match=match, variable=1, own=folder, other=json)
    assert folder(match=match) == Step(tmp_path, "scores", {}, code_behind(match)).folder
    assert folder(match=match) != folder(match=match, read=read_semeval)


def test_a_packed_step_comes_back_to_its_own_folder(tmp_path):
    step = Step(tmp_path / "here", "scores", {"seed": 0}, code_behind(match))
    remote = step.packed().unpack(tmp_path / "there")
    (remote.folder / "result").write_text("1")
    remote.finish()
    assert remote.packed().unpack(tmp_path / "here").folder == step.folder
    step.reread()
    assert (step.finished, (step.folder / "result").read_text()) == (True, "1")


def test_a_new_pin_renames_only_its_own_models_steps(tmp_path, monkeypatch):
    def folders():
        return [Step(tmp_path, "run", {"design": {"encoder": name}}).folder for name in ("a/one", "a/other")]

    before = folders()
    monkeypatch.setitem(PINNED, "a/one", "0" * 40)
    assert [old == new for old, new in zip(before, folders(), strict=True)] == [False, True]

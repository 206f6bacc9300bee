"""A step's folder follows the code behind it, in files and as a notebook has changed it."""

import ast
import json
import linecache
import shutil
import subprocess
import sys
import threading
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import pandas as pd
import pytest

import crowdtext
from crowdtext.aggregation import Fast
from crowdtext.emphasis import match
from crowdtext.emphasis.crowd_layer import CrowdLayer
from crowdtext.emphasis.paper import features, network, sweeps, training
from crowdtext.emphasis.paper.network import Architecture
from crowdtext.emphasis.paper.training import Schedule, planned_run
from crowdtext.lab.merging_tasks import SCORING
from crowdtext.merging.scoring.language_models.int8_language_model import Int8LanguageModel
from crowdtext.merging.scoring.language_models.language_model import LanguageModel
from crowdtext.merging.scoring.language_models.symmetric_bart import SymmetricBart
from crowdtext.merging.scoring.recording.hearing import RECOGNISER
from crowdtext.merging.scoring.recording.whisper.scoring import Whisper
from crowdtext.merging.training.adapter import ADAPTING, adapt
from crowdtext.runtime import code_key, jobs
from crowdtext.runtime.cache import Step, code_behind
from crowdtext.runtime.models.revisions import PINNED
from crowdtext.sample import FOLDER

SMALL, BRIEF = Architecture(gru_size=8, feed_forward_size=8), Schedule(max_epochs=1)
SESSION = """
import importlib, json, pathlib
from crowdtext.runtime.code_key import code_behind, patches
from crowdtext import toy

found, kinds, file = {}, {"a", "b", "c"}, pathlib.Path(toy.__file__)
for name, action in {
    "start": "",
    "more imports": "import crowdtext.unused",
    "edited": "file.write_text(file.read_text().replace('1', '0'))",
    "reloaded": "importlib.reload(toy)",
    "patched": "toy.fit = lambda kind: kind in kinds or kind in {'x', 'y', 'z'}",
    "broken": "file.write_text('def (')",
}.items():
    exec(action)
    found[name] = code_behind(), list(patches())
print(json.dumps(found))
"""
# The recogniser's imports that can't change what it hears. Its model's pin is in the key itself.
BESIDE_THE_RECOGNISER = {"crowdtext.errors", "crowdtext.runtime.arrays", "crowdtext.runtime.models.hub"}
BESIDE_THE_ADAPTERS = {
    *BESIDE_THE_RECOGNISER,
    "crowdtext.merging.weights",
    *(f"crowdtext.runtime.{name}" for name in ("cache", "files", "progress", "settings")),
}


def run_cell(source, namespace):
    """As IPython does it: the text is kept for tracebacks, under a name that differs each time."""
    name = f"<cell {len(linecache.cache)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), namespace)
    return namespace


@pytest.fixture
def session(tmp_path):
    """What a new process notes. A small library stands in for ours, so that it starts quickly."""
    library = tmp_path / "crowdtext"
    (library / "runtime").mkdir(parents=True)
    for part in ("__init__.py", "errors.py", "runtime/__init__.py", "runtime/code_key.py"):
        shutil.copy(code_key.LIBRARY / part, library / part)

    def session(toy="def fit(): return 1", unused="WORDS = 2"):
        (library / "toy.py").write_text(toy)
        (library / "unused.py").write_text(unused)
        return json.loads(subprocess.check_output([sys.executable, "-B", "-c", SESSION], cwd=tmp_path))

    return session


def test_the_same_code_has_the_same_key_in_any_process_and_an_edit_to_any_file_counts(session):
    first = session()
    assert session() == first
    assert first["more imports"] == first["start"]
    assert session(toy="def fit(): return 9")["start"] != first["start"] != session(unused="")["start"]


def test_so_does_a_new_version_of_a_dependency(session, tmp_path):
    def with_installed(number):
        (tmp_path / "numpy.dist-info").mkdir(exist_ok=True)
        (tmp_path / "numpy.dist-info/METADATA").write_text(f"Name: numpy\nVersion: {number}")
        return session()["start"]

    assert with_installed(1) != with_installed(2)


def test_old_code_that_outlives_an_edit_never_has_the_new_codes_key(session):
    found, restarted = session(), session(toy="def fit(): return 0")["start"]
    assert found["reloaded"] == restarted
    assert len({key for key, _ in found.values()}) == len(found) - 1
    assert [name for name, (_, patched) in found.items() if patched] == ["edited", "patched", "broken"]


def test_neither_importing_nor_merging_counts_as_a_patch(cli):
    for each in walk_packages(crowdtext.__path__, "crowdtext."):
        if each.name != "crowdtext.__main__":
            import_module(each.name)
    assert cli("report", FOLDER / "answers.csv")[0] == 0
    assert list(code_key.patches()) == []


@pytest.mark.parametrize(
    "patch",
    [
        "set(CrowdLayer, 'forward', lambda self, logits: logits * {})",
        "scale = {}\nset(CrowdLayer, 'forward', lambda self, logits: logits * scale)",
        "table = pd.Series([{}])\nset(CrowdLayer, 'forward', lambda self, logits: logits * table[0])",
        "def helper(): return {}\nset(CrowdLayer, 'forward', lambda self, x: [helper() for _ in x])",
        "def scaled(by): return lambda self, logits: logits * by\nset(CrowdLayer, 'forward', scaled({}))",
        "def forward(self, logits, by={}): ...\nset(CrowdLayer, 'forward', forward)",
        "def forward(self, logits): return {}\nset(CrowdLayer.forward, '__code__', forward.__code__)",
        "set(CrowdLayer, 'train', lambda self, mode: {})",
        "class Own(CrowdLayer):\n def forward(self, x): return super().forward(x) * {}\n"
        "set(network, 'CrowdLayer', Own)",
        "class Own(CrowdLayer):\n size = property(lambda self: {})\nset(network, 'CrowdLayer', Own)",
        "from functools import cache\n@cache\ndef own(): return {}\nset(training, 'match', own)",
        "from functools import partial\nset(network, 'CrowdLayer', partial(CrowdLayer, seed={}))",
        "set(training, 'ENCODER_RATE', {})",
        "set(training._fit, '__defaults__', ({},))",
        "set(training, '_fit', [training.train_network, training._summed_loss][{} - 2])",
        "import torch\nmode = [torch.no_grad, torch.enable_grad][{} - 2]\n"
        "set(CrowdLayer, 'forward', mode()(CrowdLayer.forward))",
        "import numpy\nset(training, 'ENCODER_RATE', numpy.r_[numpy.zeros(2000), {}, numpy.zeros(2000)])",
        "set(Schedule, 'last_epoch', property(lambda self: {}))",
        "put(features.POOLINGS, 'max', [min, max][{} - 2])",
    ],
)
def test_a_patch_has_a_folder_of_its_own_until_it_is_undone(patch, corpora, tmp_path, monkeypatch):
    def folder(source):
        with monkeypatch.context() as patching:
            names = {"set": lambda *each: patching.setattr(*each, raising=False), "put": patching.setitem}
            run_cell(
                source, globals() | names | {"__name__": "__main__", "features": features, "network": network}
            )
            return planned_run(SMALL, BRIEF, 0, *corpora, tmp_path).step.folder

    plain, two, three = (folder(each) for each in ("", patch.format(2), patch.format(3)))
    assert len({plain, two, three}) == 3
    assert (folder(patch.format(2)), folder("")) == (two, plain)


def test_a_patch_that_another_module_imported_counts_after_it_is_undone(monkeypatch):
    with monkeypatch.context() as patching:
        patching.setattr(network, "PREDICTION_BATCH", 3)
        monkeypatch.setattr(training, "PREDICTION_BATCH", 3)
        code_behind()
    assert list(code_key.patches()) == [training.__name__]


def test_a_patch_that_cannot_be_described_is_never_taken_for_another(monkeypatch):
    monkeypatch.setattr(training, "ENCODER_RATE", threading.Lock())
    assert code_behind(planned_run) != code_behind(planned_run)


def test_a_changed_crowd_layer_is_what_trains_even_in_a_sweep(corpora, tmp_path, monkeypatch):
    def losses(**where):
        runs = sweeps.train_networks({"crowd": SMALL}, BRIEF, [0], *corpora, tmp_path, **where)
        return runs["crowd", 0].history["dev_loss"].tolist()

    baseline, forward = losses(), CrowdLayer.forward
    assert list(code_key.patches()) == []  # Training itself changes no code.
    monkeypatch.setattr(CrowdLayer, "forward", lambda self, logits: 0 * forward(self, logits))
    monkeypatch.setattr(jobs, "on_cluster", lambda *_: pytest.fail("It went to the cluster."))
    with pytest.raises(crowdtext.InputError, match="not on the workers"):
        losses(scheduler="a cluster")
    assert baseline != losses(jobs=2) == pytest.approx([1.0986], abs=1e-4)  # ln 3: all tags are alike.


def test_a_users_subclass_counts_where_it_is_handed_to_the_library(corpora, tmp_path):
    def folder(epochs):
        source = f"class Own(Schedule):\n last_epoch = property(lambda self: {epochs})"
        own = run_cell(source, {"__name__": __name__, "Schedule": Schedule, "__builtins__": __builtins__})
        return planned_run(SMALL, own["Own"](), 0, *corpora, tmp_path).step.folder

    assert len({folder(1), folder(2), planned_run(SMALL, Schedule(), 0, *corpora, tmp_path).step.folder}) == 3


def test_recognised_speech_outlives_changes_to_merging_and_emphasis(monkeypatch):
    before = code_behind(within=RECOGNISER)
    monkeypatch.setattr(Fast, "fit", None)
    monkeypatch.setattr(CrowdLayer, "forward", None)
    assert code_behind(within=RECOGNISER) == before
    monkeypatch.setattr(Whisper, "transcribe", None)
    assert code_behind(within=RECOGNISER) != before


@pytest.mark.parametrize(
    ("key", "entries", "beside"),
    [
        (RECOGNISER, [Whisper], BESIDE_THE_RECOGNISER),
        (SCORING, [adapt, LanguageModel, SymmetricBart], BESIDE_THE_ADAPTERS),
        (
            ADAPTING,
            [adapt, LanguageModel, SymmetricBart],
            {*BESIDE_THE_ADAPTERS, Int8LanguageModel.__module__},
        ),
    ],
)
def test_a_narrow_key_holds_all_that_its_step_imports(key, entries, beside):
    found, todo = set(), {each.__module__ for each in entries}
    while todo:
        found.add(name := todo.pop())
        nodes = ast.walk(ast.parse(Path(import_module(name).__file__).read_bytes()))
        imports = {each.module for each in nodes if isinstance(each, ast.ImportFrom)}
        todo |= {each for each in imports if each.startswith("crowdtext")} - found - beside
    assert {name for name in found if not name.startswith(key)} == set()


def test_a_notebooks_step_covers_its_cell_and_the_functions_that_it_calls(tmp_path):
    cells = [
        "rate = 1\ndef helper(): return 2 * rate\ndef score(): return helper() + table[0]",
        "def plot(): return 3\nstarted = 4",
        "step = Step(cache, 'scores', {})\nresult = score() + 5",
    ]

    def folder(old="", new=""):
        namespace = {"__name__": "__main__", "Step": Step, "cache": tmp_path, "table": pd.Series([0])}
        for cell in cells:
            run_cell(cell.replace(old, new), namespace)
        return namespace["step"].folder

    assert [folder(number, "9") == folder() for number in "12345"] == [False, False, True, True, False]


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
        keys = ({"design": {"encoder": name}} for name in ("a/one", "a/other"))
        return [Step(tmp_path, "run", key, code="same").folder for key in keys]

    before = folders()
    monkeypatch.setitem(PINNED, "a/one", "0" * 40)
    assert [old == new for old, new in zip(before, folders(), strict=True)] == [False, True]


def test_a_package_from_pip_s_target_is_installed_and_a_module_beside_it_is_the_users(write, tmp_path):
    (tmp_path / "theirs-1.dist-info").mkdir()
    write("theirs/__init__.py,sha256=0,0\n", "theirs-1.dist-info/RECORD")
    files = {"theirs": "theirs/__init__.py", "mine": "mine.py", "torch": "checkout/torch/__init__.py"}
    found = [code_key._is_installed(name, str(tmp_path / file)) for name, file in files.items()]
    assert found == [True, False, True]

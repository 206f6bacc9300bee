"""A step's folder follows the code behind it, in files and as a notebook has changed it."""

import json
import linecache
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

import crowdtext
from crowdtext.aggregation import Fast
from crowdtext.emphasis import match
from crowdtext.emphasis.crowd_layer import CrowdLayer
from crowdtext.emphasis.paper import features, network, sweeps, training
from crowdtext.emphasis.paper.network import Architecture
from crowdtext.emphasis.paper.training import Schedule, planned_run
from crowdtext.merging.scoring.recording.whisper.scoring import Whisper
from crowdtext.runtime.cache import Step, code_behind
from crowdtext.runtime.models.revisions import PINNED
from crowdtext.runtime.source_code import fingerprints
from crowdtext.runtime.source_code.patches import patches_of

SMALL, BRIEF = Architecture(gru_size=8, feed_forward_size=8), Schedule(max_epochs=1)
# Small files stand in for the library's, so that a new process starts quickly.
TOY = {
    "toy_train.py": "def fit():\n from .toy_layers import SIZE  # why\n return SIZE, 1",
    "toy_layers.py": "from crowdtext import toy_rates\nSIZE = 2",
    "toy_rates.py": "from crowdtext.runtime.models import revisions\nRATE = 3",
    "runtime/models/revisions.py": "PINNED = 5",
    "toy_merging.py": "WORDS = 4",
}
SESSION = """
import importlib, json, pathlib
from crowdtext import toy_layers, toy_train
from crowdtext.runtime.source_code.fingerprints import can_run_elsewhere, code_behind

def note():
    found.append([code_behind(toy_train.fit), can_run_elsewhere(toy_train.fit)])

found, kinds = [], {"a", "b", "c"}
note()
for name, old, new in [("merging", "4", "0"), ("rates", "3", "0")]:
    path = pathlib.Path(f"crowdtext/toy_{name}.py")
    path.write_text(path.read_text().replace(old, new))
    note()
importlib.reload(toy_layers.toy_rates)
note()
toy_layers.SIZE = lambda kind: kind in kinds or kind in {"x", "y", "z"}
note()
print(json.dumps(found))
"""


def run_cell(source, namespace):
    """As IPython does it: the text is kept for tracebacks, under a name that differs each time."""
    name = f"<cell {len(linecache.cache)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), namespace)
    return namespace


@pytest.fixture
def session(tmp_path):
    """What a new process notes, with `old` replaced in the toy's files."""
    library = tmp_path / "crowdtext"
    for part in ("__init__.py", "errors.py", "runtime/__init__.py"):
        (library / part).parent.mkdir(exist_ok=True)
        shutil.copy(Path(crowdtext.__file__).parent / part, library / part)
    (library / "runtime/models").mkdir()
    shutil.copytree(Path(fingerprints.__file__).parent, library / "runtime/source_code")

    def session(old="", new=""):
        for name, text in TOY.items():
            (library / name).write_text(text.replace(old, new))
        return json.loads(subprocess.check_output([sys.executable, "-B", "-c", SESSION], cwd=tmp_path))

    return session


def test_an_edit_counts_in_the_files_that_are_imported_and_a_comment_does_not(session):
    first = session()
    assert session("why", "how") == first
    assert [session(number, "9")[0] == first[0] for number in "12345"] == [False, False, False, True, True]


def test_so_does_a_new_version_of_a_package_that_they_import(session, tmp_path):
    def with_installed(number):
        (tmp_path / "toy.dist-info").mkdir(exist_ok=True)
        (tmp_path / "toy.dist-info/METADATA").write_text(f"Name: toy\nVersion: {number}")
        return session("return", "import toy; return")[0]

    assert with_installed(1) != with_installed(2)


def test_an_edit_during_a_session_counts_once_it_runs_and_keeps_the_work_in_that_process(session):
    start, unrelated, edited, reloaded, patched = session()
    assert (start[1], unrelated, edited) == (True, start, [start[0], False])
    assert len({start[0], reloaded[0], patched[0]}) == 3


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


def test_a_patch_that_cannot_be_described_is_never_taken_for_another(monkeypatch):
    monkeypatch.setattr(training, "ENCODER_RATE", threading.Lock())
    assert code_behind(planned_run) != code_behind(planned_run)


def test_a_changed_crowd_layer_is_what_trains_even_in_a_sweep(corpora, tmp_path, monkeypatch):
    def losses(**where):
        runs = sweeps.train_networks({"crowd": SMALL}, BRIEF, [0], *corpora, tmp_path, **where)
        return runs["crowd", 0].history["dev_loss"].tolist()

    baseline, forward = losses(), CrowdLayer.forward
    assert [name for name in list(sys.modules) if patches_of(name)] == []  # Training itself changes no code.
    monkeypatch.setattr(CrowdLayer, "forward", lambda self, logits: 0 * forward(self, logits))
    monkeypatch.setattr(sweeps, "on_cluster", lambda *_: pytest.fail("It went to the cluster."))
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
    before = code_behind(Whisper)
    monkeypatch.setattr(Fast, "fit", None)
    monkeypatch.setattr(CrowdLayer, "forward", None)
    assert code_behind(Whisper) == before
    monkeypatch.setattr(Whisper, "transcribe", None)
    assert code_behind(Whisper) != before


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

"""Imports run downwards, and merging loads nothing that only training needs."""

import ast
import subprocess
import sys
from pathlib import Path

import crowdtext

LIBRARY = Path(crowdtext.__file__).parent
# A part may import itself and those of the later rows.
LAYERS = [
    ["__main__"],
    ["cli", "lab"],
    ["report", "sample"],
    ["aggregation", "emphasis"],
    ["merging"],
    ["evaluation", "formats"],
    ["text"],
    ["runtime"],
    ["defaults", "errors"],
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}


def imports(path):
    """Lazy ones too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{each.name}" for each in node.names)
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names)


def test_imports_run_downwards():
    upward = []
    for path in set(LIBRARY.rglob("*.py")) - {LIBRARY / "__init__.py"}:
        own = path.relative_to(LIBRARY).parts[0].removesuffix(".py")
        for name in imports(path):
            package, part, *_ = [*name.split("."), ""]
            is_upward = package == "crowdtext" and part != own and DEPTH.get(part, len(LAYERS)) <= DEPTH[own]
            if is_upward or package == "tools":
                upward.append((str(path.relative_to(LIBRARY)), name))
    assert upward == []


def test_only_training_its_command_and_its_notebooks_import_training():
    others = set(LIBRARY.rglob("*.py")) - set(LIBRARY.glob("merging/training/*.py"))
    users = {path for path in others if any("merging.training" in name for name in imports(path))}
    assert users == {
        LIBRARY / "cli/train.py",
        LIBRARY / "lab/merging_data.py",
        LIBRARY / "lab/merging_study.py",
        LIBRARY / "lab/merging_tasks.py",
        LIBRARY / "lab/merging_trials.py",
        LIBRARY / "lab/listening/trials.py",
    }


def test_merging_loads_no_training_code():
    script = (
        "import sys, crowdtext; from crowdtext.sample import FOLDER; "
        "crowdtext.merge(FOLDER / 'answers.csv'); "
        "print(*(name for name in sys.modules if 'training' in name or 'fine_tuning' in name "
        "or name == 'torch'))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []

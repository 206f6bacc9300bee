"""The wheel holds the whole package, and works outside the checkout."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SCRIPT = """
import json, sys, crowdtext
from crowdtext.cli import main
assert crowdtext.__file__.startswith(sys.argv[1]), crowdtext.__file__
sys.exit(any(main(command.split()) for command in json.loads(sys.argv[2])))
"""


def pip(*arguments):
    subprocess.run(
        [sys.executable, "-m", "pip", "--quiet", *arguments, "--no-deps", "--no-index"], check=True
    )


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", ROOT, "--wheel-dir", folder, "--no-build-isolation")
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_package_with_small_weights_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        sizes = {
            each.filename: each.file_size for each in archive.infolist() if "-info/" not in each.filename
        }
    files = [path for path in (ROOT / "lib").rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert set(sizes) == {path.relative_to(ROOT / "lib").as_posix() for path in files}
    weights = {Path(name).stem: size for name, size in sizes.items() if name.endswith(".safetensors")}
    assert weights.keys() == {"fast", "best", "listening", "adapter"}
    assert max(weights.values()) < 25e6


def test_every_command_works_from_the_wheel(wheel, tmp_path, monkeypatch):
    pip("install", wheel, "--target", tmp_path / "site", "--no-compile")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    sample = "site/crowdtext/sample"
    commands = [
        f"aggregate {sample}/answers.csv -o merged.csv",
        f"report {sample}/clips_crowd.tsv -o report.html",
        f"train aggregation {sample}/answers.csv --gold {sample}/truths.csv -o merger",
        f"train emphasis {sample}/emphasis_dev.tsv --epochs 1 -o tagger",
        "emphasize Welcome",
    ]
    command = [sys.executable, "-c", SCRIPT, tmp_path / "site", json.dumps(commands)]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).endswith("**Welcome**\n")
    assert {path.name for path in tmp_path.iterdir()} == {
        "site",
        "merged.csv",
        "report.html",
        "merger",
        "tagger",
    }
    assert (tmp_path / "site/bin/crowdtext").exists()

"""Programs that were written against an earlier release."""

import inspect
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

import crowdtext
from crowdtext import released

IMPORTS = [
    line
    for path in sorted((Path(__file__).parent / "stored_formats").glob("imports_*.txt"))
    for line in path.read_text().splitlines()[1:]
]


@pytest.mark.parametrize("line", IMPORTS, ids=lambda line: line.split()[1])
def test_every_name_that_the_released_notebooks_import_resolves(line):
    exec(line, {})


@pytest.mark.parametrize("old", released.MODULES)
def test_an_old_module_has_the_names_of_its_new_one_and_no_others(old):
    module, home = (import_module(f"crowdtext.{each}") for each in (old, released.MODULES[old].split()[0]))
    own = {
        name: each for name, each in vars(home).items() if inspect.isfunction(each) or inspect.isclass(each)
    }
    assert all(getattr(module, name) is each for name, each in own.items() if not name.startswith("_"))
    assert not hasattr(module, "never_there")


def test_an_unknown_module_is_still_missing():
    with pytest.raises(ModuleNotFoundError):
        import_module("crowdtext.aggregation.voting.never_there")


def test_the_attributes_that_notebook_06_read():
    from crowdtext.aggregation.voting.doubts import find_doubts
    from crowdtext.aggregation.voting.reading import likeliest_reading
    from crowdtext.aggregation.voting.rescoring import Rescoring
    from crowdtext.aggregation.voting.train_best import NoLanguageModel
    from crowdtext.aggregation.voting.train_fast import lessons
    from crowdtext.aggregation.voting.trust import crowd_of

    crowd = crowd_of(pd.DataFrame({"task": 0, "text": ["a red cat", "a red hat", "a red cat"]}))
    lattice = lessons([crowd], pd.Series(["a red cat"]))[0].lattice
    shares = lattice.shares[lattice.candidates]
    rescoring = Rescoring(lattice, shares, find_doubts(lattice, shares, NoLanguageModel()))
    assert rescoring.first_reading.texts() == {0: "a red cat"}
    assert likeliest_reading(lattice, shares).lattice is lattice
    assert rescoring.reading == rescoring.hypothesis


@pytest.mark.parametrize("package", ["crowdtext", "crowdtext.aggregation", "crowdtext.emphasis"])
def test_every_public_name_has_a_docstring_with_an_example(package):
    module = import_module(package)
    for name in set(module.__all__) - {"__version__", "InputError"}:
        assert ">>>" in getattr(module, name).__doc__, name


def test_the_version_is_the_commands(cli, capsys):
    with pytest.raises(SystemExit):
        cli("--version")
    assert capsys.readouterr().out.strip() == crowdtext.__version__

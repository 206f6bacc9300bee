"""The documented names."""

from importlib import import_module

import pytest

import crowdtext


@pytest.mark.parametrize("package", ["crowdtext", "crowdtext.aggregation", "crowdtext.emphasis"])
def test_every_public_name_has_a_docstring_with_an_example(package):
    module = import_module(package)
    # Bart can't run without a model that notebook 05 has trained.
    for name in set(module.__all__) - {"__version__", "InputError", "Bart"}:
        assert ">>>" in getattr(module, name).__doc__, name


def test_the_version_is_the_commands(cli, capsys):
    with pytest.raises(SystemExit):
        cli("--version")
    assert capsys.readouterr().out.strip() == crowdtext.__version__

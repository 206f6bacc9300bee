"""A package's public names, each imported when it is first asked for."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_names(package: str, homes: dict[str, str]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Its `__getattr__` and `__dir__`. `homes` has each name's module, below `crowdtext`."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"crowdtext.{homes[name]}"), name)

    return find, lambda: sorted({*vars(sys.modules[package]), *homes})

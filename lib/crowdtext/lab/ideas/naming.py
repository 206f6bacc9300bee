"""Ideas that are given by name, since papermill passes only text."""

import pkgutil
import re
import runpy
from pathlib import Path
from typing import Any

from crowdtext.errors import InputError

_CODE = re.compile(r"(?P<home>.+\.py|\w\w[\w.]*):(?P<name>\w+)")


def resolved(idea: Any) -> Any:
    """What `file.py:name` or `package.module:name` names. Anything else is left as it is."""
    if isinstance(idea, str | Path) and Path(idea).suffix == ".py":
        raise InputError(f"{idea}: say which of its functions or classes, as {idea}:name.")
    if not isinstance(idea, str) or not (found := _CODE.fullmatch(idea)):
        return idea
    home, name = found["home"], found["name"]
    if not home.endswith(".py"):
        try:
            return pkgutil.resolve_name(idea)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"{idea}: {error}. Write file.py:name or package.module:name.") from error
    if not (path := Path(home).expanduser()).is_file():
        raise InputError(f"{path.resolve()}: is missing. Give its path from the working folder.")
    if name not in (names := runpy.run_path(str(path))):
        raise InputError(
            f"{home}: defines no {name}. After the colon, name a function or class of that file."
        )
    return names[name]


def name_of(idea: Any) -> str:
    if isinstance(idea, str | Path):
        return Path(idea).name
    name: str = getattr(idea, "__name__", type(idea).__name__)
    return "Your idea" if name in ("<lambda>", "partial") else name

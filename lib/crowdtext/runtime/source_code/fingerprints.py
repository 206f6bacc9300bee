"""The code behind a step: whole files, their patches, and a user's own code. In doubt, more counts."""

import ast
import hashlib
import linecache
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.util import resolve_name
from inspect import getmodule, isclass, isfunction
from pathlib import Path
from traceback import walk_stack
from types import FrameType
from typing import Any

from crowdtext.runtime.source_code.live import digest, is_users, names_in
from crowdtext.runtime.source_code.patches import PACKAGE, is_code, patches_of, source_as_imported

# A step's key has the pins of its own models, so that a new pin leaves the others' steps alone.
_PINS = f"{PACKAGE}.runtime.models.revisions"


def code_behind(*things: Any) -> str:
    """A fingerprint of these functions, classes or modules, as they are now.

    For the library's, that is their files and all that those import. Comments and formatting don't count.
    """
    own = [each for each in things if is_users(each)]
    modules = _imported_by(things)
    # A user's code may lead anywhere in the library.
    return _fingerprint(_files() if own or any(map(patches_of, modules)) else modules, own)


def code_running_in(frame: FrameType) -> str:
    """That of a library module and any user's code that it was handed, or that of a notebook's cell."""
    namespace = frame.f_globals
    if (module := namespace.get("__name__")) in _files():
        handed = (
            each if isfunction(each) or isclass(each) else type(each) for each in frame.f_locals.values()
        )
        return code_behind(sys.modules[module], *filter(is_users, handed))
    running = [each.f_code for each, _ in walk_stack(frame) if each.f_globals is namespace]
    # IPython compiles a cell's statements one by one, and those that fill the step are yet to come.
    cells = ["".join(linecache.getlines(code.co_filename)) for code in running]
    names = {*re.findall(r"\w+", " ".join(cells)), *(name for code in running for name in names_in(code))}
    used = {
        name: namespace[name] for name in sorted(names & namespace.keys()) if is_code(name, namespace[name])
    }
    return _fingerprint(_files(), [running, cells, used])


def can_run_elsewhere(thing: Any) -> bool:
    """Whether another process, which imports the library afresh, would run the same code for `thing`."""
    return not any(
        patches_of(module)
        or _parsed(module, _source(module)) != _parsed(module, _files()[module].read_bytes())
        for module in _imported_by([thing])
    )


def _fingerprint(modules: Iterable[str], own: object) -> str:
    files = {module: _parsed(module, _source(module)) for module in sorted(set(modules) - {_PINS})}
    packages = sorted({name.partition(".")[0] for _, imports in files.values() for name in imports})
    patches = {module: found for module in files if (found := patches_of(module))}
    # A patch's data is in no step's key, whereas a notebook gives its own steps theirs.
    live = digest(patches, with_data=True), digest(own, with_data=False)
    return hashlib.sha256(repr([files, list(map(_version, packages)), live]).encode()).hexdigest()[:16]


def _imported_by(things: Iterable[Any]) -> set[str]:
    """The library's modules that hold them, and all that those import, lazily too."""
    found: set[str] = set()
    todo = {module.__name__ for module in map(getmodule, things) if module}
    while todo := (todo & _files().keys()) - found - {_PINS}:
        found |= todo
        todo = {name for module in todo for name in _parsed(module, _source(module))[1]}
    return found


@cache
def _files() -> dict[str, Path]:
    folder = Path(sys.modules[PACKAGE].__path__[0])
    return {
        ".".join(path.relative_to(folder.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in filter(Path.is_file, folder.rglob("*.py"))
    }


def _source(module: str) -> bytes:
    """That which runs, though its file may have been edited since."""
    return source_as_imported.get(module) or _files()[module].read_bytes()


@cache
def _parsed(module: str, source: bytes) -> tuple[str, list[str]]:
    """A hash of the code, and the dotted names that it imports."""
    package = module if _files()[module].stem == "__init__" else module.rpartition(".")[0]
    tree, imports = ast.parse(source), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            home = resolve_name("." * node.level + (node.module or ""), package)
            imports += [home, *(f"{home}.{each.name}" for each in node.names)]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), imports


@cache
def _version(package: str) -> str | None:
    """Those that compute are installed under the names by which they are imported."""
    if package != PACKAGE and package not in sys.stdlib_module_names:
        with suppress(PackageNotFoundError):
            return version(package)
    return None

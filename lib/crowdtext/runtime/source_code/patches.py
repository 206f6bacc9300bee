"""What each of the library's modules was when it was imported, and what has been changed in it since."""

import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import FunctionType, ModuleType

PACKAGE = __name__.partition(".")[0]

source_as_imported: dict[str, bytes] = {}
_parts_as_imported: dict[str, dict[str, object]] = {}


class _NotingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        source = Path(self.path).read_bytes()
        super().exec_module(module)
        # A reload counts as a patch, since other modules keep what they took from the first import.
        source_as_imported.setdefault(self.name, source)
        _parts_as_imported.setdefault(self.name, dict(_parts(module, "", self.name)))


class _NotingFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name.startswith(f"{PACKAGE}.") else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _NotingLoader(name, spec.loader.path)
        return spec


def note_imports() -> None:
    """Call it before the rest of the library is imported."""
    sys.meta_path.insert(0, _NotingFinder())


def patches_of(module: str) -> dict[str, object]:
    """By dotted name, whatever has been replaced or added. What has been removed is `...`."""
    if module not in _parts_as_imported or module not in sys.modules:
        return {}
    then, now = _parts_as_imported[module], dict(_parts(sys.modules[module], "", module))
    pairs = ((place, then.get(place, ...), now.get(place, ...)) for place in then | now)
    return {place: new for place, old, new in pairs if not _is_same(old, new)}


def is_code(name: str, value: object) -> bool:
    """Functions, classes, modules and constants, unlike the variables that change as code runs."""
    return callable(value) or isinstance(value, ModuleType) or name.isupper()


def members(owner: type | ModuleType) -> dict[str, object]:
    """Without what Python and the import system add as they go."""
    own = dict(vars(owner))
    if isinstance(owner, ModuleType):
        submodules = {name for name in own if own[name] is sys.modules.get(f"{owner.__name__}.{name}", ...)}
        return {name: each for name, each in own.items() if is_code(name, each) and name not in submodules}
    return {name: each for name, each in own.items() if callable(each) or not name.startswith(("__", "_abc"))}


def _parts(value: object, place: str, module: str) -> Iterator[tuple[str, object]]:
    """`value`, and all within it that can be changed in place. A class is opened where it is defined."""
    yield place, value
    inner: dict[str, object] = {}
    is_own_class = isinstance(value, type) and f"{value.__module__}.{value.__qualname__}" == module + place
    if isinstance(value, ModuleType | type) and (is_own_class or not place):
        inner = members(value)
    elif isinstance(value, FunctionType):
        inner = {name: getattr(value, name) for name in ("__code__", "__defaults__", "__kwdefaults__")}
    elif isinstance(value, dict):
        inner = {repr(key): each for key, each in value.items()}
    elif isinstance(value, list):
        inner = {str(at): each for at, each in enumerate(value)}
    elif isinstance(value, set):
        inner = dict.fromkeys(map(repr, value))
    for name, each in inner.items():
        yield from _parts(each, f"{place}.{name}", module)


def _is_same(old: object, new: object) -> bool:
    return old is new or (type(old) is type(new) and isinstance(old, int | float | str) and old == new)

"""A digest of code that no file of the library holds: a notebook's functions, classes and patches."""

import hashlib
import pickle
import sys
from collections.abc import Iterator
from functools import cached_property
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any
from uuid import uuid4

from crowdtext.runtime.source_code.patches import PACKAGE, is_code, members


def digest(value: object, *, with_data: bool) -> str:
    """What can't be described gets a new digest each time, and so is never taken for something else.

    Args:
        value: Anything. A user's functions count with the variables that they read.
        with_data: Whether all those do, or only code, numbers and strings.
    """
    found = hashlib.sha256()
    try:
        _Describer(SimpleNamespace(write=found.update), with_data).dump(value)
    except Exception:  # An object may refuse with any error.
        return uuid4().hex
    return found.hexdigest()


def is_users(value: Any) -> bool:
    """Whether a function, class or module is from neither the library, Python nor an installed package."""
    if isinstance(value, FunctionType):
        home = value.__globals__.get("__name__", "")  # A decorator copies `__module__` from what it wraps.
    else:
        home = value.__name__ if isinstance(value, ModuleType) else value.__module__
    package = home.partition(".")[0]
    is_installed = "-packages" in (getattr(sys.modules.get(package), "__file__", None) or "")
    return not (is_installed or package == PACKAGE or package in sys.stdlib_module_names)


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from names_in(inner)


class _Describer(pickle.Pickler):
    """pickle walks any object, but gives code by its name alone. Nothing is ever loaded from this."""

    def __init__(self, file: Any, with_data: bool) -> None:
        super().__init__(file, protocol=4)
        self.fast = True  # Otherwise equal strings differ by whether they are one object.
        self._with_data = with_data
        self._seen: dict[object, int] = {}

    def persistent_id(self, value: Any) -> object:
        if isinstance(value, FunctionType | type | ModuleType):
            if value in self._seen:
                return self._seen[value]
            self._seen[value] = len(self._seen)
        match value:
            case FunctionType():
                cells = [cell.cell_contents for cell in value.__closure__ or ()]
                defaults = value.__defaults__, value.__kwdefaults__
                return value.__module__, value.__code__, defaults, cells, vars(value), self._read_by(value)
            case CodeType():
                signature = value.co_varnames, value.co_argcount, value.co_kwonlyargcount, value.co_flags
                return value.co_code, value.co_exceptiontable, value.co_consts, value.co_names, signature
            case type():
                body = (value.__bases__, members(value)) if is_users(value) else None
                return value.__module__, value.__qualname__, body
            case ModuleType():
                return value.__name__, members(value) if is_users(value) else None
            case property():
                return value.fget, value.fset
            case cached_property():
                return [value.func]
            case object(__wrapped__=wrapped):  # Static and class methods, and cached functions.
                return type(value), wrapped
            case set() | frozenset():
                return sorted(value, key=repr)
        return None

    def _read_by(self, function: FunctionType) -> dict[str, object]:
        names = names_in(function.__code__) if is_users(function) else ()
        read = {name: function.__globals__[name] for name in names if name in function.__globals__}
        return {
            name: each
            for name, each in read.items()
            if self._with_data or is_code(name, each) or isinstance(each, int | float | str)
        }

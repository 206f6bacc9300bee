"""The code in a cached step's key: the library's files, its patches, its packages and a user's own code."""

import copyreg
import hashlib
import linecache
import re
import sys
from contextlib import suppress
from functools import cache, cached_property
from importlib.metadata import distributions, requires
from importlib.util import module_from_spec
from inspect import isclass, isroutine
from pathlib import Path
from traceback import walk_stack
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4

LIBRARY, EVERY_MODULE = Path(__file__).parents[1], ("crowdtext",)
_PLAIN = {type(None), str, int, float, bool}
_known_to_be_unpatched: set[tuple[str, str, str]] = set()
_patched_in_a_key: set[str] = set()


def code_behind(*things: Any, within: tuple[str, ...] = EVERY_MODULE) -> str:
    """A hash of the modules whose names start with one of `within`, and of any `things` that a user wrote."""
    own = [each for each in things if _is_users(each)]
    _patched_in_a_key.update(changed := patches(within))
    return _hash(repr([files_hash(within), _versions(), changed, _describe(own)]))


def code_and_data_of(thing: Any) -> str:
    """A hash of an object, of the user's code in it, and of the variables which that code reads."""
    return _hash(code_behind() + _describe(thing, home=__name__))


def code_running_in(frame: FrameType) -> str:
    """With what a library function was handed, or with a notebook's cell and the code that it names."""
    if (namespace := frame.f_globals).get("__name__", "").startswith("crowdtext."):
        return code_behind(*(v if isroutine(v) or isclass(v) else type(v) for v in frame.f_locals.values()))
    running = [each.f_code for each, _ in walk_stack(frame) if each.f_globals is namespace]
    # IPython compiles a cell's statements one by one, and those that fill the step are yet to come.
    cells = ["".join(linecache.getlines(code.co_filename)) for code in running]
    names = {*re.findall(r"\w+", " ".join(cells)), *(name for code in running for name in _names(code))}
    named = sorted((name, each) for name, each in _members(namespace).items() if name in names)
    return _hash(code_behind() + _describe([running, cells, named]))


def patches(within: tuple[str, ...] = EVERY_MODULE) -> dict[str, str]:
    """A description of each loaded module that isn't what its file makes: it was patched, or edited since."""
    files = files_hash(within)
    names = [name for name in sorted(sys.modules) if name.startswith(within)]
    live = {(files, name, _describe(sys.modules[name], name)) for name in names}
    found = {name: text for _, name, text in sorted(live - _known_to_be_unpatched) if text != _afresh(name)}
    if not found:  # Otherwise a module and its fresh copy may both have imported a patch.
        _known_to_be_unpatched.update(live)
    return found


def patches_in_keys() -> set[str]:
    """The modules whose patch a key has vouched for, and that still have one. Usually that costs nothing."""
    return _patched_in_a_key & patches().keys() if _patched_in_a_key else set()


def _afresh(name: str) -> str:
    """The description of a new copy of a module."""
    spec: Any = getattr(sys.modules[name], "__spec__", None)
    with suppress(Exception):  # The file may have been broken or removed.
        spec.loader.exec_module(copy := module_from_spec(spec))
        return _describe(copy, name)
    return ""


def files_hash(within: tuple[str, ...] = EVERY_MODULE) -> str:
    paths = {".".join(path.parts[len(LIBRARY.parts) - 1 :]): path for path in LIBRARY.rglob("[!.]*.py")}
    files = [(name, paths[name].read_bytes()) for name in sorted(paths) if name.startswith(within)]
    return _hash(_describe(files))


def _dependencies() -> list[str]:
    return [re.split(r"[^\w.-]", each)[0] for each in requires("crowdtext") or () if "extra ==" not in each]


@cache
def _versions() -> list[str]:
    return [found.version for name in _dependencies() for found in distributions(name=name)]


def _hash(text: str) -> str:
    """What can't be described gets a new hash each time, and so is never taken for something else."""
    return (uuid4().hex if "<opaque " in text else hashlib.sha256(text.encode()).hexdigest())[:16]


def _describe(value: Any, home: str = "", around: tuple[int, ...] = ()) -> str:
    if type(value) in _PLAIN:
        return repr(value)
    if type(value) is bytes:
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, CodeType):
        return _describe_code(value)
    if id(value) in around:
        return f"<cycle {around[::-1].index(id(value))}>"
    try:
        inside = (*around, id(value))
        return f"[{','.join([_describe(part, home, inside) for part in _parts(value, home)])}]"
    except Exception:  # An object may refuse with any error.
        return f"<opaque {type(value)}>"


@cache
def _describe_code(code: CodeType) -> str:
    """It can't change, and is most of a module."""
    names = code.co_names, code.co_varnames, code.co_argcount, code.co_flags
    text = _describe((code.co_code, code.co_exceptiontable, code.co_consts, str(names)))
    return hashlib.sha256(text.encode()).hexdigest()


def _parts(value: Any, home: str) -> Any:
    """Classes and modules go by name, but for a user's and those of the module `home`."""
    match value:
        case _ if type(value) in (tuple, list, dict):
            return [type(value).__name__, *(value.items() if isinstance(value, dict) else value)]
        case FunctionType(__code__=code, __globals__=known):
            read = {name: known.get(name) for name in _names(code)} if _is_users(value) else {}
            if not home:  # A notebook puts its data in a step's key, but a patch's data is in none.
                read = _members(read) | {k: v for k, v in read.items() if isinstance(v, int | float | str)}
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return value.__module__, code, value.__defaults__, value.__kwdefaults__, cells, read
        case ModuleType():
            return value.__name__, (value.__name__ == home or _is_users(value)) and _members(vars(value))
        case type() if value.__module__ == home or _is_users(value):
            is_added = re.compile("_.*_|_abc_impl|model_config").fullmatch  # By Python or pydantic, on use.
            return value.__bases__, {k: v for k, v in vars(value).items() if callable(v) or not is_added(k)}
        case type():
            return value.__module__, value.__qualname__
        case property() | cached_property() | staticmethod() | classmethod():
            return [type(value), *(getattr(value, part, None) for part in ("fget", "func", "__func__"))]
        case set() | frozenset():
            return sorted(value, key=repr)
        case _ if isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ())):
            tensor: Any = value  # Its pickle holds an address, which differs from run to run.
            return str(tensor.dtype), tensor.requires_grad, repr(tensor.tolist())
    reduce = copyreg.dispatch_table.get(type(value), lambda each: each.__reduce_ex__(4))  # As `copy` does.
    return reduce(value), getattr(value, "__module__", None), getattr(value, "__wrapped__", None)


def _members(namespace: dict[str, Any]) -> dict[str, Any]:
    """Its code and constants, without the variables and submodules that come as a program runs."""
    code = {k: v for k, v in namespace.items() if callable(v) or isinstance(v, ModuleType) or k.isupper()}
    package = namespace.get("__name__")
    return {k: v for k, v in code.items() if v is not sys.modules.get(f"{package}.{k}", ...)}


def _names(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names(each))]


def _is_users(code: Any) -> bool:
    """Whether it is from neither the library, Python nor an installed package."""
    # A decorator copies `__module__` from what it wraps, so a function goes by its globals.
    namespace = vars(code) if isinstance(code, ModuleType) else getattr(code, "__globals__", {})
    package = (namespace.get("__name__") or getattr(code, "__module__", "") or "builtins").partition(".")[0]
    if package == "crowdtext" or package in sys.stdlib_module_names:
        return False
    return not _is_installed(package, getattr(sys.modules.get(package), "__file__", None) or "")


@cache
def _is_installed(package: str, file: str) -> bool:
    """Also by `pip install --target`, or as an editable dependency. A user's editable package is theirs."""
    if "-packages" in file or package in _dependencies():
        return True
    path = Path(file)
    folder = path.parent.parent if path.stem == "__init__" else path.parent
    entry = f"\n{path.relative_to(folder).as_posix()},"
    return any(entry in f"\n{each.read_text('utf-8')}" for each in folder.glob("*.dist-info/RECORD"))

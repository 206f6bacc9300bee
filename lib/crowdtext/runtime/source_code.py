"""The part of a package's source that some of its functions, classes or modules can reach."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable
from importlib.util import resolve_name
from pathlib import Path

_ON_IMPORT = ""  # The name of a module's statements that define nothing, and so may affect all that it does.


class _Module(ast.NodeTransformer):
    """By name: the top-level `statements`, less docstrings and imports, and the `imports`, lazy ones too."""

    def __init__(self, source: bytes, package: str) -> None:
        self._package = package
        self.imports: dict[str, list[str]] = defaultdict(list)
        self.statements: dict[str, list[str]] = defaultdict(list)
        for statement in self.visit(ast.parse(source)).body:
            for name in _defined_by(statement) or [_ON_IMPORT]:
                self.statements[name].append(ast.unparse(statement))

    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_Import(self, node: ast.Import) -> None:
        for each in node.names:
            self.imports[each.asname or each.name.partition(".")[0]].append(each.name)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = resolve_name("." * node.level + (node.module or ""), self._package)
        for each in node.names:
            self.imports[each.asname or each.name].append(f"{module}.{each.name}")


def _defined_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return []
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    return [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]


class SourceCode:
    """A package's files, read at once so that a later edit isn't taken for the code that is running."""

    def __init__(self, folder: Path) -> None:
        self._files: dict[str, tuple[bytes, str]] = {}
        self._modules: dict[str, _Module] = {}
        for path in filter(Path.is_file, folder.rglob("*.py")):
            package = ".".join(path.parent.relative_to(folder.parent).parts)
            self._files[f"{package}.{path.stem}".removesuffix(".__init__")] = path.read_bytes(), package

    def reached_from(self, names: Iterable[str]) -> set[str]:
        """The definitions that these dotted names lead to, and the names of what they use from elsewhere.

        Nothing in the result says where a definition lies, so moving one changes nothing.
        """
        found: set[str] = set()
        todo = set(names)
        seen = set(todo)
        while todo:
            code, uses = self._look_up(todo.pop())
            found.update(code)
            todo |= uses - seen
            seen |= uses
        return found

    def _look_up(self, dotted: str) -> tuple[list[str], set[str]]:
        """Its code, and the dotted names that this uses."""
        place, _, name = (dotted, "", "") if dotted in self._files else dotted.rpartition(".")
        if place not in self._files:
            return [dotted], set()
        if place not in self._modules:
            self._modules[place] = _Module(*self._files[place])
        module = self._modules[place]
        known = module.statements.keys() | module.imports.keys()
        if dotted == place:
            return [], {f"{place}.{each}" for each in known}
        code = module.statements.get(name, [])
        # Every word counts as a use, which takes in quoted annotations too.
        used = known.intersection(re.findall(r"\w+", "\n".join(code))) | ({_ON_IMPORT} if code else set())
        return code, {f"{place}.{each}" for each in used}.union(module.imports.get(name, []))

"""A JSON value that knows its place in the file, so that whatever is amiss in it can be named."""

import math
import re
from functools import cache
from typing import Any, NamedTuple

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.transcript import seconds_in


@cache
def _spellings(names: tuple[str, ...]) -> tuple[str, ...]:
    """A service that answers with startTime has a Python client that saves start_time."""
    camel = (re.sub("_(.)", lambda found: found[1].upper(), name) for name in names)
    return tuple(dict.fromkeys([*names, *camel]))


class Node(NamedTuple):
    """What is missing or null is an empty node, whose parts are empty too."""

    value: Any
    file: str
    keys: str = ""

    @property
    def place(self) -> str:
        return f"{self.file}, {self.keys.lstrip('.')}" if self.keys else self.file

    def get(self, *names: str) -> "Node":
        """The first of these parts that isn't null."""
        if self.value is not None and not isinstance(self.value, dict):
            raise self._is_not("an object")
        for name in _spellings(names):
            if (part := (self.value or {}).get(name)) is not None:
                return Node(part, self.file, f"{self.keys}.{name}")
        return Node(None, self.file, f"{self.keys}.{names[0]}")

    def has(self, *names: str) -> bool:
        """Whether any of these keys is there, even with null."""
        return isinstance(self.value, dict) and any(name in self.value for name in _spellings(names))

    def has_path(self, path: str) -> bool:
        """As `has`, for a path such as `results.alternatives`, which goes through a list's first element."""
        name, _, rest = path.partition(".")
        if not rest or not self.has(name):
            return self.has(name)
        part = self.get(name)
        return (self.first(name) if isinstance(part.value, list) else part).has_path(rest)

    def each(self, *names: str) -> list["Node"]:
        node = self.get(*names)
        if node.value is not None and not isinstance(node.value, list):
            raise node._is_not("a list")
        return [Node(each, self.file, f"{node.keys}[{at}]") for at, each in enumerate(node.value or ())]

    def first(self, name: str) -> "Node":
        return next(iter(self.each(name)), Node(None, self.file, f"{self.keys}.{name}[0]"))

    def text(self, *names: str, optional: bool = False) -> str:
        """As written, with its spaces."""
        node = self.get(*names)
        if optional and node.value is None:
            return ""
        if not isinstance(node.value, str):
            raise node._is_not("text")
        return node.value

    def label(self, *names: str) -> str:
        """A string or a number that may be missing."""
        value = self.get(*names).value
        is_whole = isinstance(value, float) and value.is_integer()
        return "" if value is None else str(int(value) if is_whole else value).strip()

    def seconds(self, *names: str, ticks: float = 1) -> float:
        """NaN if there is no time. A second has so many `ticks`."""
        node = self.get(*names)
        if node.value is None or (isinstance(node.value, int | float) and not node.value >= 0):
            return math.nan  # Aligners write NaN or -1 for a word that they can't place.
        return seconds_in(node.value, node.place) / ticks

    def _is_not(self, wanted: str) -> InputError:
        found = "is missing" if self.value is None else f"should be {wanted}, and is {self.value!r:.60}"
        return InputError(f"{self.place}: {found}. Give the file as the recogniser wrote it.")

"""Reports as one self-contained page, or section by section in Jupyter. Users' text stays text."""

import base64
import hashlib
import json
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

_templates = Environment(
    loader=PackageLoader("crowdtext.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _as_json(value: object) -> Markup:
    """With no "<", nothing in it can end its element."""
    return Markup(json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c"))


def _script_hash(script: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


_templates.filters["figure"] = lambda value, form=".2f": "–" if pd.isna(value) else format(value, form)
_templates.filters |= {"json": _as_json, "script_hash": _script_hash}


@dataclass(frozen=True, repr=False)
class Section:
    name: str
    html: str

    def __repr__(self) -> str:
        return f"<The report's section {self.name!r}>"

    def _repr_html_(self) -> str:
        return _templates.get_template("fragment.html").render(body=self.html)


class Report:
    """`template` has a macro for each of the `titles`, which is given the report. `layout` is the page."""

    template: ClassVar[str]
    titles: ClassVar[dict[str, str]]
    layout: ClassVar[str] = "page.html"

    def section(self, name: str) -> Section:
        macros: Any = _templates.get_template(self.template).module
        return Section(name, getattr(macros, name)(self))

    def page(self, title: str, notes: list[str]) -> str:
        """`notes` are what the readers had to say about the file."""
        return _templates.get_template(self.layout).render(title=title, notes=notes, report=self) + "\n"

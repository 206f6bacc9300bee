"""Reports as one self-contained page, or section by section in Jupyter. Users' text stays text."""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader("crowdtext.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["figure"] = lambda value, form=".2f": "–" if pd.isna(value) else format(value, form)


@dataclass(frozen=True, repr=False)
class Section:
    name: str
    html: str

    def __repr__(self) -> str:
        return f"<The report's section {self.name!r}>"

    def _repr_html_(self) -> str:
        return _TEMPLATES.get_template("fragment.html").render(body=self.html)


class Report:
    """`template` has a macro for each of the `titles`, which is given the report."""

    template: ClassVar[str]
    titles: ClassVar[dict[str, str]]

    def section(self, name: str) -> Section:
        macros: Any = _TEMPLATES.get_template(self.template).module
        return Section(name, getattr(macros, name)(self))

    def page(self, title: str, notes: list[str]) -> str:
        """`notes` are what the readers had to say about the file."""
        sections = {heading: self.section(name) for name, heading in self.titles.items()}
        return _TEMPLATES.get_template("page.html").render(title=title, notes=notes, sections=sections) + "\n"

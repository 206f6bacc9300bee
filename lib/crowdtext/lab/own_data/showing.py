"""Showing a user's text in Jupyter: whole, and never as markup or as a formula."""

from base64 import b64encode
from html import escape
from os.path import relpath
from pathlib import Path
from urllib.parse import quote

import pandas as pd
from IPython.display import display
from markupsafe import Markup

from crowdtext.lab.own_data.wording import html_with_parameters
from crowdtext.lab.project import project_root
from crowdtext.report.page import Section

MOST_EMBEDDED_BYTES = 20_000_000


def show(content: Section | pd.DataFrame) -> None:
    """A section of the report, or a table without its index."""
    if isinstance(content, pd.DataFrame):
        table = content.round(2)
        _display(_as_html(table), table.to_string(index=False))
    else:
        _display(html_with_parameters(content.html), repr(content))


def show_link(page: Path) -> None:
    """JupyterLab serves only what is in the checkout and not hidden, and browsers refuse its `file:` links.

    So a page that lies elsewhere travels in the link, unless it would swamp the notebook.
    """
    page = page.resolve()
    if not any(part.startswith(".") for part in Path(relpath(page, project_root())).parts):
        link = f'<a href="{quote(relpath(page))}" target="_blank">Open the report</a>, or paste'
    elif page.stat().st_size <= MOST_EMBEDDED_BYTES:
        address = f"data:text/html;base64,{b64encode(page.read_bytes()).decode()}"
        link = f'<a href="{address}" download="{escape(page.name)}">Download the report</a>, or paste'
    else:
        link = "Paste"
    _display(f"{link} <code>{escape(page.as_uri())}</code> into your browser.", page.as_uri())


def _display(html: str, text: str) -> None:
    shielded = Section("", Markup(html))._repr_html_()
    display({"text/html": shielded, "text/plain": text}, raw=True)  # type: ignore[no-untyped-call]


def _as_html(table: pd.DataFrame) -> str:
    """pandas would write a line break as a backslash and an n."""
    sides = ["right" if pd.api.types.is_numeric_dtype(each) else "left" for each in table.dtypes]

    def row(tag: str, values: list[object]) -> str:
        cells = (
            f'<{tag} style="text-align: {side}; white-space: pre-wrap" dir="auto">{escape(str(each))}</{tag}>'
            for side, each in zip(sides, values, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>\n"

    body = "".join(row("td", each) for each in table.astype(object).fillna("").to_numpy().tolist())
    return f'<div class="scroll"><table><thead>{row("th", list(table))}</thead>{body}</table></div>'

"""The library's messages name the commands' flags. Notebook 08 has parameters in their place."""

import re
from collections.abc import Collection

# Advice that takes more than another name to follow in the notebook.
_ADVICE = {
    "give --text-column for each": "list them in `wide_columns`",
    "--method, --model, --scheduler and --audio": "`method` and `model`",
    "Choose another name for the output": "Move it, or choose another `output` or `delivery`",
}
# Not within a path, nor at the start of a quoted id.
_FLAG = re.compile(r"(?<=[ (])--([a-z]+(?:-[a-z]+)*)\b")
_FLAG_IN_HTML = re.compile(r"(?<=<code>)--([a-z-]+)(?=</code>)")


def with_parameters(message: str, parameters: Collection[str]) -> str:
    """`message`, with those flags renamed that have one of the `parameters`.

    >>> with_parameters("Task '--gold' is odd. Give --task-column.", ["gold", "task_column"])
    "Task '--gold' is odd. Give `task_column`."
    """
    for old, new in _ADVICE.items():
        message = message.replace(old, new)
    return _FLAG.sub(lambda flag: f"`{name}`" if (name := _name(flag)) in parameters else flag[0], message)


def html_with_parameters(html: str) -> str:
    """For a section of the report. Users' text is escaped there, so none of it is taken for a flag."""
    return _FLAG_IN_HTML.sub(_name, html)


def _name(flag: re.Match[str]) -> str:
    return flag[1].replace("-", "_")

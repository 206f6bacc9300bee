"""The library's own code, shown in a notebook beside the paper's equations."""

import inspect
import textwrap
from collections.abc import Callable

from IPython.display import Markdown


def listing(*functions: Callable[..., object]) -> Markdown:
    """The source of `functions`, read from the library so that it can't differ from what runs."""
    sources = [
        f"# {each.__module__}.{each.__qualname__}\n{textwrap.dedent(inspect.getsource(each))}"
        for each in functions
    ]
    return Markdown("```python\n" + "\n\n".join(sources) + "```")  # type: ignore[no-untyped-call]

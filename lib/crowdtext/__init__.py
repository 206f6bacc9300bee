"""Learn from noisy crowd labels on text. See `merge`, `crowdtext.aggregation` and `crowdtext.emphasis`."""

from typing import TYPE_CHECKING, Any

from crowdtext.errors import InputError

if TYPE_CHECKING:
    from crowdtext.aggregation.merged_table import merge

__version__ = "0.2.0"
__all__ = ["InputError", "__version__", "merge"]


def __getattr__(name: str) -> Any:
    """`merge` brings pandas with it, which `crowdtext --help` should not wait for."""
    if name == "merge":
        from crowdtext.aggregation.merged_table import merge

        return merge
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

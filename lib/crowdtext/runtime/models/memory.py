"""Telling a lack of memory from other failures."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crowdtext.errors import InputError

# torch, ONNX Runtime, Arrow, pandas, safetensors and the dynamic linker say so only in their messages.
_NO_MEMORY = re.compile(
    r"(out of|(can't|cannot|failed to|unable to) allocate|not enough) memory|bad.alloc|ALLOC_FAILED"
    r"|failed to map segment|cannot map zero-fill pages|paging file is too small"
    r"|can't start new thread|failed to launch worker thread",  # Each needs room for its stack.
    re.IGNORECASE,
)
CURE = (
    "Close other programs, or use a machine with more memory. If it is a GPU's memory, set "
    "CROWDTEXT_DEVICE=cpu."
)


def is_out_of_memory(error: BaseException | None) -> bool:
    """Libraries and our readers raise errors of their own from those they meet, so the causes count too."""
    return error is not None and (
        isinstance(error, MemoryError)
        or getattr(error, "errno", None) == errno.ENOMEM
        or (not _may_quote_input(error) and _NO_MEMORY.search(str(error)) is not None)
        or is_out_of_memory(error.__cause__ or error.__context__)
    )


def _may_quote_input(error: BaseException) -> bool:
    """pandas' ParserError, which is a ValueError too, quotes none."""
    is_about_a_file = getattr(error, "filename", None) is not None
    return type(error) is ValueError or isinstance(error, InputError | LookupError) or is_about_a_file


@contextmanager
def reporting_lack_of_memory(model: str | Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or not is_out_of_memory(error):
            raise
        raise InputError(f"{model}: ran out of memory while loading this model. {CURE}") from error

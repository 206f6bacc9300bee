"""Telling a lack of memory from the other ways in which loading a model fails."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crowdtext.errors import InputError

# torch, ONNX Runtime, safetensors and the dynamic linker say so only in their messages.
_NO_MEMORY = re.compile(
    r"(out of|(can't|cannot|failed to) allocate|not enough) memory|bad_alloc|failed to map segment",
    re.IGNORECASE,
)


def _is_out_of_memory(error: BaseException | None) -> bool:
    """transformers raises errors of its own from those that it meets, so the causes count too."""
    return error is not None and (
        isinstance(error, MemoryError)
        or getattr(error, "errno", None) == errno.ENOMEM
        or _NO_MEMORY.search(str(error)) is not None
        or _is_out_of_memory(error.__cause__ or error.__context__)
    )


@contextmanager
def reporting_lack_of_memory(model: str | Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or not _is_out_of_memory(error):
            raise
        raise InputError(
            f"{model}: ran out of memory while loading this model. Close other programs, or use a machine "
            "with more memory. If it is a GPU's memory, set CROWDTEXT_DEVICE=cpu."
        ) from error

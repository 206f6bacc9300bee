"""Getting pretrained models by name, with a clear error when one can't be had."""

import logging
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors import SafetensorError

from crowdtext.errors import InputError
from crowdtext.runtime.models.memory import reporting_lack_of_memory
from crowdtext.runtime.models.revisions import PINNED, loaded, revisions_of
from crowdtext.runtime.process import tidying_up

_NO_SAFETENSORS = re.compile(r"file named .*model\.safetensors")


@contextmanager
def loading_by_name(name: str | Path) -> Iterator[str | None]:
    """Yield the revision to ask for, if the model is pinned, and note the one that was loaded."""
    hub_logger = logging.getLogger("huggingface_hub")
    level = hub_logger.level
    hub_logger.setLevel(logging.ERROR)  # It would warn of each attempt to resume a download.
    try:
        with reporting_lack_of_memory(name), tidying_up():  # The hub never reuses half a download.
            yield PINNED.get(str(name))
        loaded.update(revisions_of([str(name)]))
    except InputError:
        raise
    except Exception as error:
        if fault := _download_fault(error):
            raise InputError(
                f"{name}: can't load this model, because its download failed ({fault}). Check the connection "
                "to huggingface.co, and run again."
            ) from error
        if not isinstance(error, OSError | ValueError | SafetensorError):
            raise
        cause, is_folder = str(error).partition("\n")[0], Path(name).is_dir()
        cure = (
            "Copy or train it again." if is_folder else "Check the name and the connection to huggingface.co."
        )
        if _NO_SAFETENSORS.search(cause):  # transformers would advise loading the pickle.
            cause = "no model.safetensors was found"
            cure += " If it has only .bin weights, which are pickles, convert them and name the new folder."
        raise InputError(f"{name}: can't load this model ({cause}). {cure}") from error
    finally:
        hub_logger.setLevel(level)


def _download_fault(error: BaseException | None) -> str | None:
    """The hub's client lets its transports' errors through, and transformers may wrap them in its own."""
    if error is None:
        return None
    if (status := getattr(getattr(error, "response", None), "status_code", 0)) >= 400:
        return f"HTTP {status}" if status >= 500 else None
    frames = [frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)]
    # By name, since the hub's releases use different forks of httpx. Xet raises only built-in errors.
    if type(error).__module__.startswith("httpx") or "xet_get" in frames:
        return getattr(error, "strerror", None) or type(error).__name__
    return _download_fault(error.__cause__ or error.__context__)


def download(name: str, *files: str) -> Path:
    """The folder that holds these files of the model. Once a pinned model is cached, no host is asked."""
    with loading_by_name(name) as revision:
        paths = [hf_hub_download(name, file, revision=revision) for file in files]
    return Path(paths[0]).parent

"""Getting pretrained models by name, with a clear error when one can't be had."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors import SafetensorError

from crowdtext.errors import InputError
from crowdtext.runtime.models.memory import reporting_lack_of_memory
from crowdtext.runtime.models.revisions import PINNED, loaded, revisions_of

_NO_SAFETENSORS = re.compile(r"file named .*model\.safetensors")


@contextmanager
def loading_by_name(name: str | Path) -> Iterator[str | None]:
    """Yield the revision to ask for, if the model is pinned, and note the one that was loaded."""
    try:
        with reporting_lack_of_memory(name):
            yield PINNED.get(str(name))
        loaded.update(revisions_of([str(name)]))
    except InputError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        cause, is_folder = str(error).splitlines()[0], Path(name).is_dir()
        cure = (
            "Copy or train it again." if is_folder else "Check the name and the connection to huggingface.co."
        )
        if _NO_SAFETENSORS.search(cause):  # transformers would advise loading the pickle.
            cause = "no model.safetensors was found"
            cure += " If it has only .bin weights, which are pickles, convert them and name the new folder."
        raise InputError(f"{name}: can't load this model ({cause}). {cure}") from error


def download(name: str, *files: str) -> Path:
    """The folder that holds these files of the model. Once a pinned model is cached, no host is asked."""
    with loading_by_name(name) as revision:
        paths = [hf_hub_download(name, file, revision=revision) for file in files]
    return Path(paths[0]).parent

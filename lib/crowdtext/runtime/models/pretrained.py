"""Loading pretrained models by name, quietly, and with a clear error when one can't be had."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub.utils.tqdm import enable_progress_bars
from safetensors import SafetensorError
from transformers import AutoTokenizer
from transformers.utils import logging

from crowdtext.errors import InputError
from crowdtext.runtime.models.devices import pick_device
from crowdtext.runtime.models.memory import reporting_lack_of_memory
from crowdtext.runtime.models.revisions import PINNED, loaded, revisions_of


@contextmanager
def loading_quietly(name: str | Path) -> Iterator[str | None]:
    """Yield the revision to ask for, if the model is pinned, and note the one that was loaded."""
    logging.disable_progress_bar()
    if sys.stderr.isatty():
        enable_progress_bars()  # Those of downloads alone, which can take minutes.
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # It would list the pretraining heads, which are dropped on purpose.
    try:
        with reporting_lack_of_memory(name):
            yield PINNED.get(str(name))
        loaded.update(revisions_of([str(name)]))
    except InputError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        cure = (
            "Copy or train it again."
            if Path(name).is_dir()
            else "Check the name and the connection to huggingface.co."
        )
        raise InputError(f"{name}: can't load this model ({str(error).splitlines()[0]}). {cure}") from error
    finally:
        logging.set_verbosity(verbosity)


def load_tokenizer(name: str | Path) -> Any:
    with loading_quietly(name) as revision:
        # Users' text that spells a control token, such as </s>, must stay text.
        return AutoTokenizer.from_pretrained(name, revision=revision, split_special_tokens=True)


def load_pretrained(model_class: Any, name: str | Path) -> tuple[Any, Any]:
    """The tokenizer, and the model in evaluation mode on this machine's best device."""
    tokenizer = load_tokenizer(name)
    with loading_quietly(name) as revision:
        model = model_class.from_pretrained(name, revision=revision, use_safetensors=True, dtype="float32")
        return tokenizer, model.to(pick_device()).eval()

"""Loading pretrained models with transformers, quietly."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.utils.tqdm import enable_progress_bars
from transformers import AutoTokenizer
from transformers.utils import logging

from crowdtext.runtime.models.devices import pick_device
from crowdtext.runtime.models.hub import loading_by_name

# Load no pickles. On a GPU, transformers would otherwise download compiled kernels, and run them.
WEIGHTS_ONLY = {"use_safetensors": True, "use_kernels": False}


@contextmanager
def loading_quietly(name: str | Path) -> Iterator[str | None]:
    """As `loading_by_name`."""
    logging.disable_progress_bar()
    if sys.stderr and sys.stderr.isatty():
        enable_progress_bars()  # Those of downloads alone, which can take minutes.
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # It would list the pretraining heads, which are dropped on purpose.
    try:
        with loading_by_name(name) as revision:
            yield revision
    finally:
        logging.set_verbosity(verbosity)


def load_tokenizer(name: str | Path) -> Any:
    with loading_quietly(name) as revision:
        # Users' text that spells a control token, such as </s>, must stay text.
        return AutoTokenizer.from_pretrained(name, revision=revision, split_special_tokens=True)


def load_pretrained(model_class: Any, name: str | Path, dtype: str = "float32") -> tuple[Any, Any]:
    """The tokenizer, and the model in evaluation mode on this machine's best device."""
    # cuDNN's attention plans afresh for each shape of batch, which takes longer than the batch itself.
    torch.backends.cuda.enable_cudnn_sdp(False)
    tokenizer = load_tokenizer(name)
    with loading_quietly(name) as revision:
        model = model_class.from_pretrained(name, revision=revision, dtype=dtype, **WEIGHTS_ONLY)
        return tokenizer, model.to(pick_device()).eval()

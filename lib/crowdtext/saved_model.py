"""The folder of a saved model: safetensors, JSON, and a manifest with the format's version."""

import json
import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from crowdtext.errors import InputError
from crowdtext.files import read_text, write_json

MANIFEST = "crowdtext.json"
FORMAT_VERSION = 1

logger = logging.getLogger(__name__)


@contextmanager
def saving(folder: Path, kind: str, details: dict[str, Any]) -> Iterator[Path]:
    """Yield a scratch folder for the weights. It replaces `folder` once the block succeeds."""
    if folder.exists() and not (folder / MANIFEST).exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: exists and is not a crowdtext model. Choose a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.") as scratch:
        new = Path(scratch, "new")
        new.mkdir()
        yield new
        write_json(new / MANIFEST, {"format_version": FORMAT_VERSION, "kind": kind, **details})
        if folder.exists():
            # Files that the user put beside the old model stay.
            for kept in folder.iterdir():
                if not (new / kept.name).exists():
                    (shutil.copytree if kept.is_dir() else shutil.copy2)(kept, new / kept.name)
            folder.rename(Path(scratch, "old"))
        new.rename(folder)


def add_notice(folder: Path, notice: str) -> None:
    """Have the model warn whoever loads it."""
    write_json(folder / MANIFEST, json.loads(read_text(folder / MANIFEST)) | {"notice": notice})


@contextmanager
def loading(folder: Path, kind: str, *other_kinds: str) -> Iterator[dict[str, Any]]:
    """Yield the checked manifest, and report any damage that the block runs into."""
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder}: has no {MANIFEST}. Give the folder of a saved {kind} model.")
    try:
        manifest = json.loads(read_text(folder / MANIFEST))
        if manifest["format_version"] != FORMAT_VERSION:
            raise InputError(
                f"{folder}: has format version {manifest['format_version']}, and this release reads "
                f"version {FORMAT_VERSION}. Upgrade crowdtext."
            )
        if manifest["kind"] not in (kind, *other_kinds):
            raise InputError(f"{folder}: holds a model for {manifest['kind']}. Give one for {kind}.")
        if "notice" in manifest:
            logger.warning(f"{folder}: {manifest['notice']}")
        yield manifest
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, OSError, RuntimeError, SafetensorError) as error:
        cause = f"{type(error).__name__}: {str(error).splitlines()[0]}"
        raise InputError(f"{folder}: the model is damaged ({cause}). Copy or train it again.") from error

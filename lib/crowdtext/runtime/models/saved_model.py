"""The folder of a saved model: safetensors, JSON, and a manifest with the format's version."""

import json
import logging
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from crowdtext.errors import InputError
from crowdtext.runtime.files import read_text, write_json
from crowdtext.runtime.models.memory import reporting_lack_of_memory
from crowdtext.runtime.scratch import scratch_in

MANIFEST = "crowdtext.json"
FORMAT_VERSION = 1

logger = logging.getLogger(__name__)


def check_destination(folder: Path) -> None:
    if folder.exists() and not (folder / MANIFEST).exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: exists and is not a crowdtext model. Choose a new folder.")
    nearest = next(each for each in folder.resolve().parents if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{folder}: can't write in {nearest}. Choose another folder.")


@contextmanager
def saving(folder: Path, kind: str, details: dict[str, Any]) -> Iterator[Path]:
    """Yield a scratch folder for the weights. It replaces `folder` once the block succeeds."""
    check_destination(folder)
    folder = folder.resolve()
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with scratch_in(folder.parent) as scratch:
            new = scratch / "new"
            new.mkdir()
            yield new
            write_json(new / MANIFEST, {"format_version": FORMAT_VERSION, "kind": kind, **details})
            _replace(folder, new)
    except (OSError, SafetensorError) as error:
        raise InputError(
            f"{folder}: can't be written ({error}). Free some space, or choose another."
        ) from error


def _replace(folder: Path, new: Path) -> None:
    # Outside the scratch folder, which would be swept if the run were killed between the two moves.
    old = folder.with_name(f"{folder.name}.old-{secrets.token_hex(4)}")
    try:
        if folder.exists():
            # Files that the user put beside the old model stay.
            for kept in folder.iterdir():
                if not (new / kept.name).exists():
                    (shutil.copytree if kept.is_dir() else shutil.copy2)(kept, new / kept.name)
            folder.rename(old)
        new.rename(folder)
    finally:
        if old.exists():
            old.rename(new.with_name("old") if folder.exists() else folder)


def add_notice(folder: Path, notice: str) -> None:
    """Have the model warn whoever loads it."""
    write_json(folder / MANIFEST, json.loads(read_text(folder / MANIFEST)) | {"notice": notice})


@contextmanager
def loading(folder: Path, kind: str, *other_kinds: str, quiet: bool = False) -> Iterator[dict[str, Any]]:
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
        if "notice" in manifest and not quiet:
            logger.warning(f"{folder}: {manifest['notice']}")
        with reporting_lack_of_memory(folder):
            yield manifest
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, OSError, RuntimeError, SafetensorError) as error:
        cause = f"{type(error).__name__}: {str(error).splitlines()[0]}"
        raise InputError(f"{folder}: the model is damaged ({cause}). Copy or train it again.") from error


def kind_of(folder: Path, *kinds: str) -> str:
    with loading(folder, *kinds, quiet=True) as manifest:
        return str(manifest["kind"])

"""Which revision of a pretrained model is loaded."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

# The shipped adapters and networks are only right on the weights that they were trained on.
PINNED = {
    "answerdotai/ModernBERT-base": "8949b909ec900327062f0ebf497f51aef5e6f0c8",
    "facebook/bart-base": "aadd2ab0ae0c8268c7c9693540e9904811f36177",
    "HuggingFaceTB/SmolLM2-135M": "93efa2f097d58c2a74874c7e644dbc9b0cee75a2",
    "HuggingFaceTB/SmolLM2-1.7B": "effd688a12921b4cc83e3312b6feb579f70f9c71",
    "openai/whisper-large-v3-turbo": "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}
# The revision of each model that this process has loaded, for the provenance.
loaded: dict[str, str] = {}


def models_in(settings: Mapping[str, Any]) -> list[str]:
    """The values of `model` and `encoder`, at any depth."""
    names = [value for key in ("model", "encoder") if isinstance(value := settings.get(key), str)]
    return names + [name for each in settings.values() if isinstance(each, dict) for name in models_in(each)]


def revisions_of(names: Iterable[str]) -> dict[str, str]:
    """Each model's pin, or else the revision that was last downloaded. A local folder has neither."""
    from huggingface_hub import try_to_load_from_cache

    revisions = {}
    for name in (name for name in names if not Path(name).is_dir()):
        with suppress(ValueError):  # Not a name that the hub allows.
            if name in PINNED:
                revisions[name] = PINNED[name]
            elif isinstance(config := try_to_load_from_cache(name, "config.json"), str):
                revisions[name] = Path(config).parent.name
    return revisions

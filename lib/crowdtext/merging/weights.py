"""The networks' weights. Users store those of `Fast`, so a change to its features needs a migration."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from crowdtext.runtime.arrays import Floats
from crowdtext.runtime.files import replacing
from crowdtext.runtime.models.saved_model import loading, saving

SHIPPED = Path(__file__).parent / "shipped"
KIND, WEIGHTS = "fast aggregation", "fast.safetensors"
Arrays = dict[str, Floats]
# Each network's name to its arrays.
Model = dict[str, Arrays]


def save_model(model: Model, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    arrays = {f"{network}/{name}": array for network in model for name, array in model[network].items()}
    with replacing(path) as scratch:
        save_file(arrays, scratch)


def load_model(path: Path) -> Model:
    model: Model = {}
    for key, array in load_file(path).items():
        network, name = key.split("/")
        model.setdefault(network, {})[name] = array
    return model


def save_fast(model: Model, folder: Path) -> None:
    with saving(folder, KIND, {}) as scratch:
        save_model(model, scratch / WEIGHTS)


def load_fast(folder: Path) -> Model:
    with loading(folder, KIND):
        model = load_model(folder / WEIGHTS)
        for network, arrays in load_model(SHIPPED / WEIGHTS).items():
            for name, shipped in arrays.items():
                own = model[network][name]
                if own.shape != shipped.shape or not np.isfinite(own).all():
                    raise ValueError(f"{network}/{name} doesn't fit")
        return model

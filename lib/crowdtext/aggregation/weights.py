"""The networks' weights. Users store those of `Fast`, so a change to its features needs a migration."""

from pathlib import Path

from safetensors.numpy import load_file, save_file

from crowdtext.aggregation.voting.arrays import Floats
from crowdtext.runtime.files import replacing

SHIPPED = Path(__file__).parent / "shipped"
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

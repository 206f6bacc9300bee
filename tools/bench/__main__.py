"""`python -m tools.bench [PART...]` runs these parts, or all the usual ones."""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.lab.project import runs_folder
from crowdtext.runtime.files import write_text
from crowdtext.runtime.models.devices import describe_hardware

PARTS = (
    "aggregation",
    "rescoring",
    "merging",
    "listening",
    "emphasis",
    "decoding",
    "sweep",
    "training",
    "rerun",
    "scale",
)
# These need packages that the project doesn't, or a CUDA GPU.
ON_REQUEST = ("runtimes", "scoring", "gpu")


def main(parts: list[str]) -> None:
    known = PARTS + ON_REQUEST
    if unknown := set(parts) - set(known):
        raise InputError(f"The benchmark has no part {min(unknown)!r}: choose from {', '.join(known)}.")
    runs_folder("cpu").mkdir(parents=True, exist_ok=True)
    machine = "{processor}, {cores} cores; device {device}; bfloat16 {bfloat16}".format(**describe_hardware())
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            result = import_module(f"tools.bench.{part}").bench(Path(folder))
        name = "bench.csv" if part == "aggregation" else f"bench_{part}.csv"
        write_text(runs_folder("cpu") / name, result.assign(machine=machine).to_csv(lineterminator="\n"))
        print(result.to_string(), flush=True)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except InputError as error:
        sys.exit(str(error))

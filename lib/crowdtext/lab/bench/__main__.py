"""`python -m crowdtext.lab.bench [PART...]` runs these parts, or all of them."""

import sys
import tempfile
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.files import write_text
from crowdtext.lab.bench import aggregation, emphasis
from crowdtext.lab.project import runs_folder

PARTS = {"aggregation": (aggregation.bench, "bench.csv"), "emphasis": (emphasis.bench, "bench_emphasis.csv")}


def main(parts: list[str]) -> None:
    if unknown := set(parts) - PARTS.keys():
        raise InputError(f"The benchmark has no part {min(unknown)!r}: choose {' or '.join(PARTS)}.")
    runs_folder("cpu").mkdir(parents=True, exist_ok=True)
    for bench, name in (PARTS[part] for part in parts or PARTS):
        with tempfile.TemporaryDirectory() as folder:
            result = bench(Path(folder))
        write_text(runs_folder("cpu") / name, result.to_csv(lineterminator="\n"))
        print(result.to_string())


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except InputError as error:
        sys.exit(str(error))

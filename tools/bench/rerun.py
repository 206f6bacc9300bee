"""`make demo` with an empty cache, and again with nothing changed."""

import os
from pathlib import Path

import pandas as pd

from crowdtext.lab.project import notebook_names, project_root
from tools.bench.processes import run
from tools.bench.ratios import Row, ratio_table


def bench(scratch: Path) -> pd.DataFrame:
    rows, written = {}, []
    seen: set[tuple[Path, int]] = set()
    for way in ("Empty cache", "Second run"):
        cost, _ = run(
            ["make", "-C", str(project_root()), "demo"], os.environ | {"CROWDTEXT_RUNS": str(scratch)}
        )
        files = {(path, path.stat().st_mtime_ns) for path in scratch.glob("demo/cache/**/*.*")}
        rows[way] = Row(len(notebook_names()), *cost)
        written.append(len(files - seen))
        seen = files
    return ratio_table({"make demo": rows}).assign(**{"files written to the cache": written})

"""One run of one notebook: its parameters, its folders, and the record of how its results were made."""

import platform
import re
import shutil
import sys
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image

from crowdtext.errors import InputError
from crowdtext.lab.datasets import folder_hash, locate, locate_folder
from crowdtext.lab.parameters import checked_parameters
from crowdtext.lab.plots import DIGEST_KEY, figure_digest, use_style
from crowdtext.lab.project import PROVENANCE, UNFINISHED, project_root, runs_folder
from crowdtext.lab.records import RECORDS, published_provenance, published_record, read_record
from crowdtext.runtime.cache import Step, current_commit
from crowdtext.runtime.files import sha256, write_json, write_text
from crowdtext.runtime.models.devices import describe_hardware
from crowdtext.runtime.models.revisions import loaded
from crowdtext.runtime.models.saved_model import add_notice
from crowdtext.sample import sample_for

LIBRARIES = ("crowdtext", "torch", "transformers", "crowd-kit", "pandas", "numpy")
DEMO_NOTICE = "Synthetic, model-written sample: these scores claim nothing"
_PAPERS_OR_VERDICT = re.compile(r"(^|, )paper\b|^verdict$")


class Experiment:
    """Checks the parameters in `namespace`, a notebook's `globals()`, and collects its results.

    They take the place of the last run's only at `finish`.

    Attributes:
        folder: For this notebook's predictions and models, which may hold rows of data.
        cache: For costly steps, shared by the profile's notebooks.
        steps: Add the cached steps behind the results, for the provenance.
        on_sample: Whether the tables and figures are of the synthetic sample. The demo's are of the published
            records instead, if the notebook has a parameter `sample_results` that is false.
    """

    def __init__(self, notebook: str, namespace: Mapping[str, Any], on_sample: bool | None = None) -> None:
        self.notebook, self.parameters = notebook, checked_parameters(namespace)
        self.profile: str = self.parameters["profile"]
        is_demo = self.profile == "demo"
        self.on_sample: bool = (
            is_demo and self.parameters.get("sample_results", True) if on_sample is None else on_sample
        )
        self._shows_published = is_demo and not self.on_sample
        self._records = f"sample_{RECORDS}" if is_demo else RECORDS
        self.folder = runs_folder(self.profile) / notebook
        self.cache = runs_folder(self.profile) / "cache"
        self._results = self.folder / UNFINISHED
        shutil.rmtree(self._results, ignore_errors=True)
        self._results.mkdir(parents=True)
        self.steps: list[Step] = []
        self._inputs: dict[str, str] = {}
        self._started, self._commit = time.perf_counter(), current_commit()
        self._versions = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
        use_style()
        print(", ".join(f"{name} {number}" for name, number in self._versions.items()), file=sys.stderr)
        source = "Tables and figures are of the recorded run on real data" if is_demo else "Real data"
        print(f"Profile {self.profile}. {DEMO_NOTICE if self.on_sample else source}.")

    def data_file(self, name: str) -> Path:
        """A public data file, or the sample that stands in for it in the demo profile."""
        path = sample_for(name) if self.profile == "demo" else locate(name)
        self._inputs[name] = sha256(path)
        return path

    def data_folder(self, name: str) -> list[Path]:
        """The files of a public folder. The sample has nothing in its place."""
        paths = locate_folder(name)
        self._inputs[name] = folder_hash(paths)
        return paths

    def output_of(self, notebook: str, name: str) -> Path:
        """A file that an earlier notebook wrote under the same profile."""
        path = runs_folder(self.profile) / notebook / name
        if not path.exists():
            raise InputError(
                f"{path}: is missing. Run notebooks/{notebook}.ipynb with the {self.profile} profile."
            )
        self._inputs[f"{notebook}/{name}"] = sha256(path)
        return path

    def table_of(self, notebook: str, name: str, index_columns: int, *, recorded: bool) -> pd.DataFrame:
        """Another notebook's table: the `recorded` one in `figures/`, or that of this profile's run."""
        if recorded:
            path = project_root() / "figures" / notebook / f"{name}.csv"
            if not path.exists():
                raise InputError(f"{path}: is missing. make reproduce and make publish write it.")
            self._inputs[f"figures/{notebook}/{name}.csv"] = sha256(path)
        else:
            path = self.output_of(notebook, f"results/{name}.csv")
        return pd.read_csv(path, index_col=list(range(index_columns)))

    def table(self, name: str, table: pd.DataFrame, decimals: int = 4) -> pd.DataFrame:
        """Save a table of results as CSV, and return it for display."""
        if self.on_sample and "sample_results" in self.parameters:
            rows, columns = (
                [not _PAPERS_OR_VERDICT.search(str(name)) for name in each] for each in table.axes
            )
            table = table.loc[rows, columns]
        table = table.round(decimals)
        write_text(self._results / f"{name}.csv", table.to_csv(lineterminator="\n"))
        return table

    def live(self, table: pd.DataFrame, decimals: int = 3) -> pd.DataFrame:
        """A table of this run's own scores, headed by what they are of."""
        heading = DEMO_NOTICE if self.profile == "demo" else "This run"
        return pd.concat({heading: table.round(decimals)}, axis="columns")

    def say(self, finding: str) -> None:
        """Print something that this run found, and in the demo that it is of the sample."""
        print(f"On the synthetic sample: {finding}" if self.profile == "demo" else finding)

    def save_records(self, name: str, rows: pd.DataFrame) -> None:
        """Save a costly run's numbers item by item. They must hold no outside text."""
        path = self._results / self._records / f"{name}.csv"
        path.parent.mkdir(exist_ok=True)
        write_text(path, rows.round(4).to_csv(index=False, lineterminator="\n"))

    def records(self, name: str, notebook: str | None = None) -> pd.DataFrame:
        """The records behind the tables: this run's or, in the demo, the published ones.

        Those of another `notebook` are the published ones too, until it has run on real data.
        """
        file = f"{self._records}/{name}.csv"
        if not self._shows_published:
            if notebook is None:
                return read_record(self._results / file)
            if self.on_sample or (runs_folder(self.profile) / notebook / "results" / file).exists():
                return read_record(self.output_of(notebook, f"results/{file}"))
        path = published_record(notebook or self.notebook, name)
        self._inputs[path.relative_to(project_root()).as_posix()] = sha256(path)
        return read_record(path)

    @property
    def recorded_with(self) -> dict[str, Any]:
        """The parameters of the run that `records` gives."""
        return published_provenance(self.notebook)["parameters"] if self._shows_published else self.parameters

    def figure(self, name: str) -> None:
        """Save the current figure, and show it."""
        if self.on_sample:
            plt.gcf().supxlabel(DEMO_NOTICE, fontsize="small", color="dimgrey")
        plt.savefig(self._results / f"{name}.png", dpi=130, metadata={DIGEST_KEY: figure_digest(plt.gcf())})
        plt.show()

    def recorded_figure(self, name: str, width: int = 760) -> Image | None:
        """This notebook's figure `name` from the published real-data run in `figures/`."""
        path = project_root() / "figures" / self.notebook / f"{name}.png"
        return Image(path.read_bytes(), width=width) if path.exists() else None  # type: ignore[no-untyped-call]

    def recorded(self, name: str, index_columns: int = 1) -> pd.DataFrame:
        """This notebook's table `name` from the published real-data run in `figures/`."""
        path = project_root() / "figures" / self.notebook / f"{name}.csv"
        if not path.exists():
            print(f"figures/ has no {name} yet: make reproduce and make publish write it.")
            return pd.DataFrame()
        return pd.read_csv(path, index_col=list(range(index_columns)))

    def finish(self) -> None:
        """Write the provenance, and replace the last run's results."""
        if self.profile == "demo" and (self.folder / "model").exists():
            add_notice(
                self.folder / "model",
                "A demo model, trained on a tiny synthetic sample. Expect poor results.",
            )
        records = [
            {name: record[name] for name in ("step", "commit", "code", "models", "seconds", "key")}
            for record in {step.folder: step.record for step in self.steps}.values()
        ]
        cached_models = {name: revision for each in records for name, revision in each["models"].items()}
        provenance = {
            "format_version": 1,
            "notebook": self.notebook,
            "commit": self._commit,
            "date": datetime.now(UTC).date().isoformat(),
            # A scheduler's address changes no result, and may be private.
            "parameters": self.parameters | {name: "" for name in self.parameters if name == "scheduler"},
            "inputs_sha256": self._inputs,
            "records_sha256": {
                path.stem: sha256(path) for path in sorted((self._results / self._records).glob("*.csv"))
            },
            "hardware": describe_hardware(),
            "versions": self._versions,
            "models": dict(sorted((loaded | cached_models).items())),
            "notebook_seconds": round(time.perf_counter() - self._started),
            "step_seconds": round(sum(record["seconds"] for record in records)),
            "steps": records,
        }
        write_json(self._results / PROVENANCE, provenance)
        if self._results != (finished := self.folder / "results"):
            shutil.rmtree(finished, ignore_errors=True)
            self._results = self._results.rename(finished)

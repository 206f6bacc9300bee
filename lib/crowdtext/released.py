"""Module paths and names of earlier releases, which users' copies of the notebooks still import."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from operator import attrgetter
from types import ModuleType
from typing import Any

# Each old module, and the modules that now hold its names.
MODULES = {
    "aggregation.answer_tables": "aggregation.readers.answer_tables",
    "aggregation.bart": "aggregation.bart.aggregator",
    "aggregation.beam_search": "aggregation.bart.beam_search",
    "aggregation.columns": "aggregation.readers.columns",
    "aggregation.decoding": "aggregation.bart.decoding",
    "aggregation.fine_tuning": "aggregation.bart.fine_tuning",
    "aggregation.label_studio": "aggregation.readers.tools.label_studio",
    "aggregation.listening.whisper": "aggregation.listening.whisper.scoring",
    "aggregation.orders": "aggregation.bart.orders aggregation.base",
    "aggregation.own_training": "aggregation.training.own_data",
    "aggregation.readers": "aggregation.readers.files",
    "aggregation.seq2seq": "aggregation.bart.seq2seq",
    "aggregation.text": "aggregation.text.normalising aggregation.text.casing",
    "aggregation.voting.adapter": "aggregation.training.adapter",
    "aggregation.voting.alignment": "aggregation.voting.alignment.progressive",
    "aggregation.voting.bags": "aggregation.voting.reliability.bags",
    "aggregation.voting.doubts": "aggregation.rescoring.uncertain_spans",
    "aggregation.voting.features": "aggregation.voting.choice.features",
    "aggregation.voting.junk": "aggregation.voting.reliability.junk",
    "aggregation.voting.language_model": "aggregation.rescoring.language_model",
    "aggregation.voting.lattice": "aggregation.voting.alignment.confusion_network",
    "aggregation.voting.network": "aggregation.voting.choice.network",
    "aggregation.voting.optimise": "aggregation.training.optimise",
    "aggregation.voting.peers": "aggregation.voting.reliability.peers",
    "aggregation.voting.proposals": "aggregation.rescoring.proposals",
    "aggregation.voting.reading": "aggregation.voting.choice.hypothesis",
    "aggregation.voting.rescoring": "aggregation.rescoring.ranking",
    "aggregation.voting.sound_alikes": "aggregation.rescoring.sound_alikes",
    "aggregation.voting.spoken": "aggregation.voting.alignment.short_forms",
    "aggregation.voting.synthetic": "aggregation.training.synthetic",
    "aggregation.voting.train_best": "aggregation.training.best",
    "aggregation.voting.train_fast": "aggregation.training.fast",
    "aggregation.voting.trust": "aggregation.voting.reliability.crowd",
    "aggregation.voting.weights": "aggregation.weights",
    "batching": "runtime.batching",
    "cache": "runtime.cache",
    "checkpoint": "runtime.models.checkpoint",
    "cluster": "runtime.cluster",
    "emphasis.features": "emphasis.paper.features",
    "emphasis.label_studio": "emphasis.readers.label_studio",
    "emphasis.losses": "emphasis.tuned.losses",
    "emphasis.network": "emphasis.paper.network",
    "emphasis.own_training": "emphasis.tuned.own_data",
    "emphasis.readers": "emphasis.readers.files",
    "emphasis.semeval": "emphasis.readers.semeval",
    "emphasis.spans": "emphasis.readers.spans",
    "emphasis.sweeps": "emphasis.paper.sweeps",
    "emphasis.tagger": "emphasis.tuned.tagger",
    "emphasis.training": "emphasis.paper.training",
    "emphasis.tuning": "emphasis.tuned.tuning",
    "emphasis.word_features": "emphasis.tuned.word_features",
    "files": "runtime.files",
    "hardware": "runtime.models.devices",
    "held_out": "evaluation.held_out",
    "lab.intervals": "evaluation.intervals",
    "packs": "runtime.chunks",
    "pretrained": "runtime.models.pretrained",
    "progress": "runtime.progress",
    "saved_model": "runtime.models.saved_model",
    "settings": "runtime.settings",
    "spreadsheets": "exports.spreadsheets",
}
NAMES = {
    "Doubt": "UncertainSpan",
    "Lattice": "ConfusionNetwork",
    "Lesson": "Batch",
    "Reading": "Hypothesis",
    "build_lattice": "build_confusion_network",
    "find_doubts": "find_uncertain_spans",
    "judge": "estimate_reliability",
    "lessons": "make_batches",
    "likeliest_reading": "likeliest_hypothesis",
    "map_packed": "map_chunked",
    "read_crowd": "score_crowd",
    "read_part": "score_part",
    "views": "augmentations",
}
# By class. They are added when an old module that holds the class is imported.
ATTRIBUTES = {
    "Batch": {"lattice": "confusion_net"},
    "Hypothesis": {"lattice": "confusion_net"},
    "Rescoring": {
        "doubts": "spans",
        "first_reading": "first_hypothesis",
        "lattice": "confusion_net",
        "reading": "hypothesis",
    },
}


def _homes(old_module: str) -> list[ModuleType]:
    return [
        import_module(f"crowdtext.{each}") for each in MODULES[old_module.removeprefix("crowdtext.")].split()
    ]


def old_names(old_module: str) -> Callable[[str], Any]:
    """A module's `__getattr__`. An old module that has become a package takes it too."""

    def look_up(name: str) -> Any:
        for home in () if name.startswith("_") else _homes(old_module):
            if (new := NAMES.get(name, name)) in vars(home):
                return vars(home)[new]
        raise AttributeError(f"module {old_module!r} has no attribute {name!r}")

    return look_up


class _OldModules(MetaPathFinder, Loader):
    def find_spec(self, fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, rest = fullname.partition(".")
        return ModuleSpec(fullname, self) if package == "crowdtext" and rest in MODULES else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = old_names(module.__name__)
        for home in _homes(module.__name__):
            for owner in ATTRIBUTES.keys() & vars(home).keys():
                for old, new in ATTRIBUTES[owner].items():
                    setattr(vars(home)[owner], old, property(attrgetter(new)))


def install() -> None:
    """Last in line, so that it is asked only for modules that no longer exist."""
    sys.meta_path.append(_OldModules())

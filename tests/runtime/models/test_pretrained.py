"""Pinned revisions, their place in the provenance, and running out of memory."""

import errno
import json
import re
import shutil
from pathlib import Path

import pytest
import torch
import transformers
from huggingface_hub import hf_hub_download

from crowdtext import InputError
from crowdtext.emphasis import EmphasisModel
from crowdtext.lab.experiment import Experiment
from crowdtext.runtime.cache import Step
from crowdtext.runtime.models import pretrained
from crowdtext.runtime.models.pretrained import load_pretrained, load_tokenizer
from crowdtext.runtime.models.revisions import loaded, revisions_of

BERT = "google-bert/bert-base-cased"
PINS = {
    "answerdotai/ModernBERT-base": "8949b909ec900327062f0ebf497f51aef5e6f0c8",
    "HuggingFaceTB/SmolLM2-135M": "93efa2f097d58c2a74874c7e644dbc9b0cee75a2",
}


@pytest.mark.parametrize("name", [*PINS, BERT])
def test_a_pinned_models_tokenizer_and_weights_are_asked_for_by_revision(name, monkeypatch):
    asked = []

    class Spy:
        @staticmethod
        def from_pretrained(name, revision, **_):
            asked.append(revision)
            return torch.nn.Identity()

    monkeypatch.setattr(pretrained, "AutoTokenizer", Spy)
    load_pretrained(Spy, name)
    assert asked == [PINS.get(name)] * 2


def test_the_provenance_has_the_revisions_of_loaded_models_and_of_cached_steps(tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_RUNS", str(tmp_path))
    revision = Path(hf_hub_download(BERT, "config.json")).parent.name
    assert re.fullmatch("[0-9a-f]{40}", revision)

    def models(work):
        loaded.clear()
        experiment = Experiment("01", {"In": ['profile: str = "demo"'], "profile": "demo"})
        experiment.steps += work(experiment.cache)
        experiment.finish()
        return json.loads((experiment.folder / "results/provenance.json").read_text())["models"]

    def cached(cache):
        steps = [Step(cache, "run", {"recipe": {"model": name}}) for name in (BERT, *PINS)]
        for step in steps:
            if not step.finished:
                step.finish()
        return steps

    assert models(lambda _: load_tokenizer(BERT) and []) == {BERT: revision}
    assert models(cached) == PINS | {BERT: revision}
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: "newer/config.json")
    assert models(cached) == PINS | {BERT: revision}


def test_a_local_model_has_no_revision(tmp_path):
    assert revisions_of([str(tmp_path), str(tmp_path / "gone"), "seq2seq-0123", ""]) == {}


def test_a_model_with_only_pickled_weights_is_refused_with_the_cause(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "model")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"no model\.safetensors.*only \.bin weights"):
        load_pretrained(transformers.AutoModel, folder)


def raising(error, cause=None):
    def fail(*_, **__):
        raise error from cause

    return fail


@pytest.mark.parametrize(
    "fail",
    [
        raising(MemoryError()),
        lambda *_, **__: torch.empty(2**60, dtype=torch.uint8),
        raising(OSError(errno.ENOMEM, "in another language")),
        raising(RuntimeError("unable to mmap 598635032 bytes from file <x>: Cannot allocate memory (12)")),
        raising(torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB")),
        raising(OSError("Can't load the model"), MemoryError()),
    ],
)
def test_running_out_of_memory_is_not_taken_for_damage_or_a_bad_connection(fail, tiny_bert, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(torch.nn.Module, "to", fail)
        with pytest.raises(InputError, match="ran out of memory"):
            load_pretrained(transformers.AutoModel, tiny_bert)
    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", fail)
    with pytest.raises(InputError, match="ran out of memory"):
        load_pretrained(transformers.AutoModel, BERT)
    monkeypatch.setattr("crowdtext.emphasis.tuned.tagger.load_file", fail)
    monkeypatch.setattr("crowdtext.emphasis.tuned.int8_tagger.safe_open", fail)
    for precision in ("auto", "float32"):
        with pytest.raises(InputError, match="ran out of memory"):
            EmphasisModel.load(precision=precision)


def test_a_model_never_asks_the_hub_for_compiled_kernels(tiny_bert):
    assert not load_pretrained(transformers.AutoModel, tiny_bert)[1].train().use_kernels

"""A cache of models that have their real names, sizes and tokenizers, and random weights."""

import shutil
from pathlib import Path
from typing import Any

import torch
import transformers

from crowdtext.aggregation.best import MODELS as RESCORERS
from crowdtext.emphasis.model import INT8_ENCODER
from crowdtext.runtime.models.devices import pick_device
from crowdtext.runtime.models.hub import download
from crowdtext.runtime.models.pretrained import load_tokenizer
from tools.bench.training import LARGE_BART

BERT, MINI_LM = "google-bert/bert-base-cased", "sentence-transformers/all-MiniLM-L6-v2"
T5, WHISPER = "google-t5/t5-small", "openai/whisper-large-v3-turbo"
# Each one's class, and the files that it needs beside its settings and tokenizer.
MODELS: dict[str, tuple[Any, list[str]]] = {
    BERT: (transformers.AutoModel, []),
    MINI_LM: (transformers.AutoModel, ["modules.json", "sentence_bert_config.json", "1_Pooling/config.json"]),
    INT8_ENCODER: (transformers.AutoModelForMaskedLM, []),
    LARGE_BART: (transformers.AutoModelForSeq2SeqLM, []),
    T5: (transformers.AutoModelForSeq2SeqLM, []),
    WHISPER: (transformers.AutoModelForSpeechSeq2Seq, ["generation_config.json"]),
    RESCORERS["BART"]: (transformers.AutoModelForSeq2SeqLM, []),
    **{RESCORERS[f"{size} model"]: (transformers.AutoModelForCausalLM, []) for size in ("small", "large")},
}


def fill_with_random_models(cache: Path) -> None:
    """`cache` is then fit for `HF_HUB_CACHE`. No weights are downloaded."""
    for name, (model_class, files) in MODELS.items():
        load_tokenizer(name)
        real = download(name, "config.json", *files)
        root = cache / real.parents[1].name
        folder = root / "snapshots" / real.name
        torch.manual_seed(0)
        with pick_device():
            model_class.from_config(transformers.AutoConfig.from_pretrained(real)).save_pretrained(folder)
        shutil.copytree(real, folder, ignore=shutil.ignore_patterns("*.safetensors"), dirs_exist_ok=True)
        (root / "refs").mkdir()
        (root / "refs/main").write_text(real.name)

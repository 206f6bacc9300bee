"""Whisper's encoder on LibriSpeech clips. Every way also loads its decoder, as a merge must."""

import os
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import soundfile

from crowdtext.runtime.arrays import Floats
from crowdtext.runtime.models.revisions import PINNED
from tools.bench.rivals.ways import BFLOAT16, CTRANSLATE2, FLOAT32, OURS, THREADS, Run, Way

MODEL = os.environ.get("BENCH_WHISPER", "openai/whisper-large-v3-turbo")
COMPARED = "a true token's log probability"
CLIPS = 3


def job(share: float) -> dict[str, Any]:
    """The clips are evenly spread by length, which sets the time with shared padding."""
    from crowdtext.lab.listening.librispeech import load_clips

    clips, count = load_clips(), max(round(CLIPS * share), 1)
    clips["seconds"] = [soundfile.info(path).duration for path in clips["path"]]
    clips = clips.sort_values("seconds").iloc[len(clips) * np.arange(1, 2 * count, 2) // (2 * count)]
    return {
        "inputs": list(map(str, clips["path"])),
        "truths": list(clips["truth"]),
        "workload": f"{count} clips, {clips['seconds'].sum():.0f} seconds in all",
    }


def compared(outputs: Floats, job: dict[str, Any]) -> Floats:
    """What the float32 decoder makes of the states. Shared padding changes those themselves, on purpose."""
    import torch
    from transformers import WhisperForConditionalGeneration

    from crowdtext.runtime.models.pretrained import load_pretrained

    tokenizer, model = load_pretrained(WhisperForConditionalGeneration, MODEL, "auto")
    decoder, head = model.get_decoder().cpu().float(), model.get_output_embeddings().cpu().float()
    tokenizer.set_prefix_tokens(language="en", task="transcribe")
    found = []
    with torch.inference_mode():
        for states, truth in zip(torch.from_numpy(outputs), job["truths"], strict=True):
            tokens = torch.tensor(tokenizer(f" {truth}")["input_ids"])
            logits = head(decoder(tokens[None, :-1], encoder_hidden_states=states[None])[0][0])
            own = logits.log_softmax(1)[range(len(logits)), tokens[1:]]
            found.append(own[len(tokenizer.prefix_tokens) - 1 :].numpy())
    return np.concatenate(found)


def _samples(path: str) -> Floats:
    return np.asarray(soundfile.read(path, dtype="float32")[0])


def _library(_: Path, precision: str = "auto", int8: bool = False, shared_padding: bool = False) -> Run:
    from crowdtext.merging.scoring.recording.whisper import scoring

    with patch.object(scoring, "LEAST_INT8_WIDTH", 0 if int8 else np.inf):
        whisper = scoring.Whisper(MODEL, precision)
    return lambda paths: [whisper.encode(_samples(each), shared_padding).states[0].float() for each in paths]


def converted(target: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    converter = TransformersConverter(MODEL, revision=PINNED.get(MODEL))
    converter.convert(str(target), quantization="int8", force=True)


def _ctranslate2(folder: Path) -> Run:
    """A clip at a time on all the cores, as ours. Its 1,500 frames are a large batch already."""
    import ctranslate2
    from transformers import WhisperFeatureExtractor

    model = ctranslate2.models.Whisper(str(folder / "converted"), compute_type="int8", intra_threads=THREADS)
    extractor = WhisperFeatureExtractor(model.n_mels)

    def encode(path: str) -> Floats:
        spectrum = extractor(_samples(path), sampling_rate=extractor.sampling_rate, return_tensors="np")
        features = np.ascontiguousarray(spectrum.input_features)
        return np.array(model.encode(ctranslate2.StorageView.from_array(features)))[0, ...]

    return lambda paths: list(map(encode, paths))


WAYS = {
    FLOAT32: Way(partial(_library, precision="float32")),
    OURS: Way(partial(_library, int8=True, shared_padding=True)),
    "ours, without shared padding": Way(partial(_library, int8=True)),
    CTRANSLATE2: Way(_ctranslate2, (converted,)),
    BFLOAT16: Way(_library),
}

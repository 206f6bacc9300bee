"""Three small recognisers' transcripts of some LibriSpeech clips. Each is saved, so a killed run resumes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import soundfile

from crowdtext.evaluation.held_out import hash_order
from crowdtext.lab.listening.librispeech import load_clips
from crowdtext.runtime.files import write_text
from crowdtext.runtime.progress import progress

CLIPS_A_SPEAKER, MOST_SECONDS = 12, 15


def chosen_clips() -> pd.DataFrame:
    """By utterance. Five speakers are to "select" a design on, and five to "report"."""
    clips = load_clips()
    clips = clips[[soundfile.info(path).duration <= MOST_SECONDS for path in clips["path"]]]
    clips = clips.set_axis([path.stem for path in clips["path"]])
    clips = clips.loc[hash_order(clips.index)].groupby("speaker").head(CLIPS_A_SPEAKER)
    is_select = clips["speaker"].isin(hash_order(clips["speaker"])[:5])
    return clips.assign(part=is_select.map({True: "select", False: "report"})).sort_index()


def _pretrained(name: str, **decoding: object) -> Callable[[Path], str]:
    from transformers import pipeline

    recognise: Any = pipeline("automatic-speech-recognition", name, device="cpu", dtype="bfloat16")
    options = {"generate_kwargs": decoding} if decoding else {}
    return lambda path: recognise(soundfile.read(path, dtype="float32")[0], **options)["text"].strip()


def _pocketsphinx() -> Callable[[Path], str]:
    from pocketsphinx import Decoder

    decoder = Decoder(loglevel="FATAL", fwdflat=False, maxhmmpf=3000)

    def recognise(path: Path) -> str:
        decoder.reinit_feat()  # It would adapt to the clips before.
        decoder.start_utt()
        decoder.process_raw(soundfile.read(path, dtype="int16")[0].tobytes(), full_utt=True)
        decoder.end_utt()
        return decoder.hyp().hypstr if decoder.hyp() else ""

    return recognise


RECOGNISERS: dict[str, Callable[[], Callable[[Path], str]]] = {
    "whisper-tiny": partial(_pretrained, "openai/whisper-tiny", language="en", num_beams=1),
    "wav2vec2": partial(_pretrained, "facebook/wav2vec2-base-960h"),
    "pocketsphinx": _pocketsphinx,
}


def transcribe(clips: pd.DataFrame, folder: Path) -> None:
    """Write `folder`/part/recogniser/utterance.txt."""
    for name, load in RECOGNISERS.items():
        files = {
            folder / part / name / f"{path.stem}.txt": path for path, part in clips[["path", "part"]].values
        }
        if missing := [file for file in files if not file.exists()]:
            recognise = load()
            for file in progress(missing, name, len(missing)):
                file.parent.mkdir(parents=True, exist_ok=True)
                write_text(file, recognise(files[file]) + "\n")

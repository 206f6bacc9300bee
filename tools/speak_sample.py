"""`python -m tools.speak_sample` has CMU Flite read the sample's first sentences, as its recordings."""

import subprocess
import tempfile
from pathlib import Path

import soundfile

from crowdtext.aggregation import read_texts
from crowdtext.sample import FOLDER

RECORDINGS = 12

if __name__ == "__main__":
    (FOLDER / "audio").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        spoken = Path(scratch, "spoken.wav")
        for task, text in read_texts(FOLDER / "truths.csv").head(RECORDINGS).items():
            subprocess.run(["flite", "-voice", "rms", "-t", text, "-o", spoken], check=True)
            soundfile.write(FOLDER / f"audio/{task}.ogg", *soundfile.read(spoken), subtype="OPUS")

"""`crowdtext merge --audio` on real clips, on all of them joined into one recording, and from the cache."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from crowdtext.aggregation import read_answers
from crowdtext.lab.datasets import locate
from crowdtext.lab.listening.librispeech import load_clips
from crowdtext.lab.listening.trials import audio_folder
from tools.bench.processes import run

EVERY = 16  # Of the 399 clips.


def bench(scratch: Path) -> pd.DataFrame:
    clips = load_clips()[::EVERY]
    crowd = read_answers(locate("crowdspeech/crowdspeech-test-clean-crowd.tsv"))
    answers = crowd.set_index("task").loc[clips.index].reset_index()
    answers.to_csv(scratch / "clips.csv", index=False)
    texts = answers.groupby(answers.groupby("task").cumcount())["text"].agg(" ".join)
    pd.DataFrame({"task": "joined", "text": texts}).to_csv(scratch / "joined.csv", index=False)
    audio = audio_folder(clips["path"], scratch / "audio")
    sounds, rates = zip(*map(soundfile.read, clips["path"]), strict=True)
    soundfile.write(audio / "joined.flac", np.concatenate(sounds), rates[0])

    jobs = {
        f"{len(clips)} clips": "clips.csv",
        "The same again": "clips.csv",
        "As one recording": "joined.csv",
    }
    environment = os.environ | {"CROWDTEXT_CACHE": str(scratch / "cache")}
    command = [sys.executable, "-m", "crowdtext", "merge", "--audio", str(audio)]
    rows = {name: run([*command, str(scratch / file)], environment)[0] for name, file in jobs.items()}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["seconds", "peak MB"])
    table["seconds a second of audio"] = table["seconds"] / (sum(map(len, sounds)) / rates[0])
    return table.rename_axis("job").round(2)

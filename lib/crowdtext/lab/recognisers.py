"""For the study of recognisers: its three sets of systems, its scoring, and NIST's `rover` as a baseline."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdtext.evaluation.normalisers import whisper_words
from crowdtext.formats.transcripts.files import READERS
from crowdtext.merging.alignment.cuts import cut_points, pieces_of
from crowdtext.merging.alignment.progressive import GAP, align, end_to_end
from crowdtext.runtime.arrays import Ints, Strings
from crowdtext.runtime.files import read_text

_PRIMOCK = "primock57/results/transcripts"
# Each set's folder of true texts, and its systems' folders.
SETS = {
    "PriMock57, open": {
        "truth": "primock57/data/cleaned_transcripts",
        "VibeVoice": f"{_PRIMOCK}/vibevoice-asr-9b",
        "Qwen3": f"{_PRIMOCK}/qwen3-asr-1.7b",
        "Parakeet": f"{_PRIMOCK}/parakeet-parakeet-tdt-0.6b-v3",
        "Whisper": f"{_PRIMOCK}/groq-whisper-large-v3",
        "Kyutai": f"{_PRIMOCK}/kyutai-stt-pytorch-stt-2.6b-en",
    },
    "PriMock57, paid": {
        "truth": "primock57/data/cleaned_transcripts",
        "Soniox": f"{_PRIMOCK}/soniox-stt-async-v4",
        "ElevenLabs": f"{_PRIMOCK}/elevenlabs-scribe_v2",
        "AssemblyAI": f"{_PRIMOCK}/assemblyai-universal-3-pro-medical",
        "Deepgram": f"{_PRIMOCK}/deepgram-nova-3-medical",
        "Gemini": f"{_PRIMOCK}/google-gemini-2.5-pro",
    },
    "Earnings-21": {
        "truth": "earnings21/transcripts/nlp_references",
        "Amazon": "earnings21/output/amazon",
        "Google": "earnings21/output/google",
        "Microsoft": "earnings21/output/microsoft",
        "Speechmatics": "earnings21/output/speechmatics",
        "Rev ESPnet": "earnings21/output/rev/espnet/nlp",
    },
}
_SELECT = re.compile(r"day1_.*|4320211|4330115|4341191")


class Transcripts(NamedTuple):
    """`texts` has a row a recording and a column a system."""

    texts: pd.DataFrame
    truths: "pd.Series[str]"


def read_set(name: str, files_of: Callable[[str], list[Path]]) -> Transcripts:
    """One of `SETS`. `files_of` finds a data folder's files."""
    columns = {
        system: {
            re.sub("_(pure_text|conversation_transcript)$", "", path.stem): transcript.text
            for path in files_of(folder)
            for transcript in READERS[path.suffix](path, read_text(path))
        }
        for system, folder in SETS[name].items()
    }
    table = pd.DataFrame(columns).rename_axis(index="task", columns="worker")
    return Transcripts(table.drop(columns="truth"), table["truth"])


def part_of(recording: str) -> str:
    """Designs are chosen on the "select" recordings. The "report" ones give the published scores."""
    return "select" if _SELECT.fullmatch(recording) else "report"


@cache
def scored_words(text: str) -> tuple[str, ...]:
    """The words after Whisper's English normaliser, with breame's list of British spellings."""
    return tuple(whisper_words(text))


def aligned_words(systems: Sequence[Sequence[str]]) -> tuple[Strings, Ints]:
    """The words by id, from 0 for a gap, and a (slots, systems) grid of ids. No word is rewritten."""
    ids = {"": GAP}
    numbered = [[ids.setdefault(word, len(ids)) for word in own] for own in systems]
    pieces = pieces_of(numbered)
    words = np.array(list(ids), dtype=object)
    return words, align(*end_to_end(pieces), np.ones((len(pieces), len(systems))), words)[0]


def nist_rover(systems: Sequence[Sequence[str]]) -> list[str]:
    """SCTK's vote by frequency. Its time grows with the square of the length, so it gets short pieces."""
    points = cut_points(systems)
    with TemporaryDirectory() as folder:
        command, merged = ["sctk", "rover", "-m", "meth1", "-f", "0"], Path(folder, "merged.ctm")
        for number, (words, cuts) in enumerate(zip(systems, points.tolist(), strict=True)):
            # rover wants every piece in every file, so each starts with a mark.
            lines = [
                f"{piece:06} 1 {at / 10:.1f} 0.1 {word} 1.0\n"
                for piece, (start, stop) in enumerate(pairwise(cuts))
                for at, word in enumerate(["_", *words[start:stop]])
            ]
            path = Path(folder, f"{number}.ctm")
            path.write_text("".join(lines), encoding="utf-8")
            command += ["-h", str(path), "ctm"]
        subprocess.run([*command, "-o", str(merged)], check=True, capture_output=True)
        pieces = defaultdict(list)
        for fields in map(str.split, read_text(merged).splitlines()):
            pieces[fields[0]].append(fields[4])
    return [word for piece in sorted(pieces) for word in pieces[piece] if word != "_"]

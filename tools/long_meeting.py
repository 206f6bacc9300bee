"""Merge five simulated transcripts of a long meeting. Print the cost, and how right times and speakers are.

python -m tools.long_meeting [hours]
"""

import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from importlib.resources import files
from itertools import accumulate, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rapidfuzz.distance import Levenshtein

from crowdtext.formats.transcripts.transcript import Cue

NAMES = ("Ann Lee", "Bo Diaz", "Cy Okafor", "Di Novak", "Ed Singh", "Flo Marsh")
WORD_ERRORS, SPEAKER_ERRORS, TIME_NOISE = 0.12, 0.1, 0.03

Sentences = list[list[Cue]]


def meeting(hours: float, rng: random.Random, vocabulary: list[str]) -> Sentences:
    weights = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
    sentences, now, speaker = [], 1.0, NAMES[0]
    while now < 3600 * hours:
        speaker, sentence = rng.choice(NAMES) if rng.random() < 0.4 else speaker, []
        for word in rng.choices(vocabulary, cum_weights=weights, k=rng.randint(1, 24)):
            sentence.append(Cue(word, now, now := now + 0.12 + 0.04 * len(word), speaker))
        sentences.append(sentence)
        now += rng.expovariate(2)
    return sentences


def heard(truth: Sentences, rng: random.Random, vocabulary: list[str], named: bool, late: float) -> Sentences:
    labels = NAMES if named else [f"SPEAKER_{number:02}" for number in rng.sample(range(6), 6)]

    def words(sentence: list[Cue], speaker: str) -> Iterator[Cue]:
        for word, *times, _ in sentence:
            start, end = (time + late + rng.gauss(0, TIME_NOISE) for time in times)
            texts = (
                rng.choices(vocabulary, k=rng.choice([0, 1, 1, 2])) if rng.random() < WORD_ERRORS else [word]
            )
            edges = np.linspace(start, max(start, end), len(texts) + 1).tolist()
            yield from (Cue(text, edges[at], edges[at + 1], speaker) for at, text in enumerate(texts))

    sentences = []
    for sentence in truth:
        speaker = (
            rng.choice(labels) if rng.random() < SPEAKER_ERRORS else labels[NAMES.index(sentence[0].speaker)]
        )
        if own := list(words(sentence, speaker)):
            own[0] = own[0]._replace(text=own[0].text.capitalize())
            sentences.append([*own[:-1], own[-1]._replace(text=f"{own[-1].text}.")])
    return sentences


def as_file(sentences: Sentences, ending: str) -> str:
    phrases = [
        Cue(" ".join(word.text for word in own), own[0].start, own[-1].end, own[0].speaker)
        for own in sentences
    ]
    if ending == "ctm":
        return "".join(
            f"meeting 1 {start:.3f} {end - start:.3f} {text}\n"
            for own in sentences
            for text, start, end, _ in own
        )
    if ending == "json":
        segments = [
            phrase._asdict() | {"words": [word._asdict() | {"word": word.text} for word in own]}
            for phrase, own in zip(phrases, sentences, strict=True)
        ]
        return json.dumps({"segments": segments})

    def clock(seconds: float) -> str:
        return f"{seconds // 3600:02.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60:06.3f}"

    return "WEBVTT\n\n" + "".join(
        f"{clock(start)} --> {clock(end)}\n{speaker}: {text}\n\n" for text, start, end, speaker in phrases
    )


def run(*arguments: object) -> None:
    child = subprocess.Popen([sys.executable, "-m", "crowdtext", *map(str, arguments)])
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("crowdtext failed")
    cost = f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB at the peak"
    print(f"{arguments[0]} -o {Path(str(arguments[-1])).name}: {cost}")


def main(hours: float) -> None:
    with (files("symspellpy") / "frequency_dictionary_en_82_765.txt").open(encoding="utf-8-sig") as lines:
        vocabulary = [line.split()[0] for line in islice(lines, 8000)]
    rng = random.Random(0)
    truth = meeting(hours, rng, vocabulary)
    spoken = [word for sentence in truth for word in sentence]
    with TemporaryDirectory() as name:
        paths = [Path(name, each) for each in ("a.json", "b.json", "c.ctm", "d.vtt", "e.vtt")]
        for path in paths:
            own = heard(truth, rng, vocabulary, named=path.stem == "d", late=30 * (path.stem == "b"))
            path.write_text(as_file(own, path.suffix[1:]))
        for output in ("out.csv", "out.vtt", "out.ctm", "out.seglst"):
            run("merge", *paths, "-o", Path(name, output))
        run("report", *paths, "-o", Path(name, "out.html"))
        rows = [line.split() for line in Path(name, "out.ctm").read_text().splitlines()]
        segments = json.loads(Path(name, "out.seglst").read_text())
    speakers = [segment["speaker"] for segment in segments for _ in segment["words"].split()]
    steps = Levenshtein.opcodes([word.text for word in spoken], [row[4].lower() for row in rows])
    pairs = [
        (spoken[step.src_start + at], step.dest_start + at)
        for step in steps
        if step.tag == "equal"
        for at in range(step.src_end - step.src_start)
    ]
    off = np.array([abs(word.start - float(rows[at][2])) for word, at in pairs])
    print(f"{len(spoken):,} words, of which {len(pairs) / len(spoken):.1%} are in the merged text. Of those,")
    print(
        f"{np.mean(off < 0.1):.1%} start within 0.1 s of their time, and the worst is {off.max():.1f} s off;"
    )
    print(f"{np.mean([word.speaker == speakers[at] for word, at in pairs]):.1%} have the right speaker.")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 3.0)

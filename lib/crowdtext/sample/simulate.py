"""Writes the sample's data files from its sentences: `python -m crowdtext.sample.simulate`."""

import io
import random
import re
import zipfile

import pandas as pd

from crowdtext.formats.tables.spreadsheets import format_csv
from crowdtext.runtime.files import read_text, write_text
from crowdtext.sample import FOLDER
from crowdtext.text.normalising import normalise

SLOGANS_BY_SPLIT = {"train": slice(0, 48), "dev": slice(48, 72), "test": slice(72, None)}
# For each made-up annotator, the chance of marking a starred word and the chance of marking any other.
ANNOTATORS = [(0.85 - 0.05 * number, 0.05 + 0.03 * (number % 4)) for number in range(9)]
# For each made-up worker, the chance of getting a word wrong.
WORKERS = [0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.15, 0.2, 0.3, 0.8]
ANSWERS_A_TASK = 5
# For each made-up worker, the chance of missing an entity. A third as often, they mistake its type.
ENTITY_WORKERS = [0.05, 0.15, 0.3, 0.5, 0.6, 0.7]
ENTITY_TYPES, MARKED_DOCUMENTS = ["LOC", "MISC", "ORG", "PER"], 10
MISHEARD_PAIRS = """
harbor>harbour neighbor>neighbour color>colour theater>theatre center>centre favorite>favourite
their>there won>one two>to sea>see hear>here whole>hole right>write knew>new flour>flower the>a
week>weak plane>plain pair>pear threw>through sail>sale peace>piece mail>male weight>wait
"""
MISHEARD = dict(pair.split(">") for pair in MISHEARD_PAIRS.split())


def simulate_tags(words: list[str], rng: random.Random) -> list[list[str]]:
    """For each annotator, one IOB tag a word."""
    columns = []
    for on_starred, on_other in ANNOTATORS:
        marks = [rng.random() < (on_starred if word.startswith("*") else on_other) for word in words]
        after_mark = [False, *marks[:-1]]
        columns.append(
            ["O" if not mark else "BI"[after] for mark, after in zip(marks, after_mark, strict=True)]
        )
    return columns


def emphasis_file(slogans: list[str], labelled: bool, rng: random.Random) -> str:
    sentences = []
    for number, slogan in enumerate(slogans):
        words, lines = slogan.split(), []
        for position, tags in enumerate(zip(*simulate_tags(words, rng), strict=True)):
            fields = [f"{'SQ'[slogan.endswith('.')]}_{number}_{position}", words[position].lstrip("*")]
            lines.append("\t".join([*fields, "|".join(tags)] if labelled else fields) + "\n")
        sentences.append("".join(lines))
    return "\n".join(sentences)


def slides_file(slides: list[str], rng: random.Random) -> str:
    lines = []
    for number, slide in enumerate(slides):
        for line, words in enumerate(map(str.split, slide.splitlines())):
            for position, tags in enumerate(zip(*simulate_tags(words, rng), strict=True)):
                lines.append(f"S-{number}-{line}-{position}\t{words[position].lstrip('*')}\t{'|'.join(tags)}")
        lines.append("")
    return "\n".join(lines)


def simulate_answer(truth: str, error_rate: float, rng: random.Random) -> str:
    words = []
    for word in truth.split():
        if word in MISHEARD and rng.random() < 2 * error_rate:
            words.append(MISHEARD[word])
        elif rng.random() < error_rate:
            words.append(rng.choice(["", word[:-1], word + "s"]))
        else:
            words.append(word)
    text = " ".join(filter(None, words))
    return text.capitalize() + "." if rng.random() < 0.4 else text


def simulate_tasks(truths: list[str], rng: random.Random) -> tuple[pd.DataFrame, pd.DataFrame]:
    answers = pd.DataFrame(
        {"task": task, "worker": f"simulated-{worker}", "text": simulate_answer(truth, WORKERS[worker], rng)}
        for task, truth in enumerate(truths)
        for worker in rng.sample(range(len(WORKERS)), ANSWERS_A_TASK)
    )
    return answers, pd.DataFrame({"task": range(len(truths)), "text": truths})


def entity_file(document: str, miss_rate: float, rng: random.Random) -> str:
    """A word and its tag a line, from sentences whose entities are written as `[PER Ada Venn]`."""
    lines = []
    for sentence in document.splitlines():
        for kind, name, word in re.findall(r"\[(\w+) (.+?)\]|(\S+)", sentence):
            is_marked = kind and rng.random() >= miss_rate
            chosen = rng.choice(ENTITY_TYPES) if rng.random() < miss_rate / 3 else kind
            for at, each in enumerate((name or word).split()):
                lines.append(f"{each} {'BI'[at > 0]}-{chosen}" if is_marked else f"{each} O")
        lines.append("")
    return "\n".join(lines)


def entity_archive() -> bytes:
    """Four workers mark each document. It is not compressed, so that every machine writes the same bytes."""
    rng, files = random.Random(0), {}
    for number, document in enumerate(read_text(FOLDER / "news.txt").split("\n\n")[:MARKED_DOCUMENTS]):
        half = f"task1/{('val', 'test')[number % 2]}"
        files[f"{half}/ground_truth/{number}.txt"] = entity_file(document, 0, rng)
        for worker in rng.sample(range(len(ENTITY_WORKERS)), 4):
            marked = entity_file(document, ENTITY_WORKERS[worker], rng)
            files[f"{half}/mturk_train_data/simulated-{worker}/{number}.txt"] = marked
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return content.getvalue()


def sample_files() -> dict[str, str]:
    rng = random.Random(0)
    slogans = read_text(FOLDER / "slogans.txt").splitlines()
    files = {
        f"emphasis_{split}.tsv": emphasis_file(slogans[part], split != "test", rng)
        for split, part in SLOGANS_BY_SPLIT.items()
    }
    answers, gold = simulate_tasks(read_text(FOLDER / "recordings.txt").splitlines(), rng)
    files |= {"answers.csv": format_csv(answers), "truths.csv": format_csv(gold)}

    # The slogans stand in for the other data sets too, in those sets' layouts.
    def tabbed(table: pd.DataFrame, header: list[str] | bool) -> str:
        return table.to_csv(sep="\t", header=header, index=False, lineterminator="\n")

    plain = [normalise(slogan) for slogan in slogans]
    clips, translations = simulate_tasks(plain[:40], rng), simulate_tasks(plain[70:], rng)
    slides = read_text(FOLDER / "slides.txt").split("\n\n")
    unmarked_news = "\n".join(read_text(FOLDER / "news.txt").split("\n\n")[MARKED_DOCUMENTS:])
    return files | {
        "entities_test.bio": entity_file(unmarked_news, 0, random.Random(0)),
        "slides_1.tsv": slides_file(slides[::2], rng),
        "slides_2.tsv": slides_file(slides[1::2], rng),
        "sentences.csv": format_csv(pd.DataFrame({"task": range(30), "text": plain[40:70]})),
        "clips_crowd.tsv": tabbed(clips[0], ["INPUT:audio", "ASSIGNMENT:worker_id", "OUTPUT:transcription"]),
        "clips_truths.tsv": tabbed(clips[1], False),
        "translations_crowd.tsv": tabbed(translations[0], ["sentence", "worker", "workeranswer"]),
        "translations_truths.tsv": tabbed(translations[1], ["sentence", "trueanswer"]),
    }


if __name__ == "__main__":
    for name, content in sample_files().items():
        write_text(FOLDER / name, content)
    (FOLDER / "entities_crowd.zip").write_bytes(entity_archive())

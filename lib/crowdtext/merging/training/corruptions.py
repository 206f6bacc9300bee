"""Real answers made worse for training: with rings of spammers, or with a word that nobody can spell."""

import re

import numpy as np
import pandas as pd

from crowdtext.merging.scoring.language_models.sound_alikes import lexicon
from crowdtext.text.normalising import benchmark_text


def with_spam(answers: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """In a fifth of the tasks, a ring of new workers replaces some answers with one text from elsewhere."""
    task = pd.factorize(answers["task"])[0]
    tasks, place = task.max() + 1, answers.groupby("task").cumcount().to_numpy()
    ring_size = rng.choice([0, 1, 2, 3, 4], tasks, p=[0.8, 0.06, 0.05, 0.05, 0.04])
    junk = answers["text"].to_numpy()[rng.integers(len(answers), size=tasks)]
    spammers = (rng.integers(30, size=tasks)[task] + 7 * place) % 30
    is_spam = place < ring_size[task]
    return answers.assign(
        text=answers["text"].mask(is_spam, junk[task]),
        worker=answers["worker"].mask(is_spam, [f"spammer {number}" for number in spammers]),
    )


def with_misspellings(
    answers: pd.DataFrame, truths: "pd.Series[str]", rng: np.random.Generator
) -> pd.DataFrame:
    """In each task that has a true text, nobody can spell one of its longer words."""
    texts, known = answers["text"].tolist(), set(lexicon()[0])
    for task, rows in answers.groupby("task").indices.items():
        words = [
            word for word in benchmark_text(truths.get(task, "")).split() if len(word) > 3 and word in known
        ]
        if words:
            word = words[rng.integers(len(words))]
            typos = [misspelt(word, rng) for _ in range(2 * len(rows))]
            for row in rows:
                texts[row] = re.sub(rf"(?i)\b{word}\b", typos[rng.integers(len(typos))], texts[row])
    return answers.assign(text=texts)


def misspelt(word: str, rng: np.random.Generator) -> str:
    """A letter or two are dropped, doubled, swapped with the next, or turned into a vowel."""
    typo = word
    while typo == word or rng.random() < 0.25:
        at = rng.integers(len(typo) - 1) + 1
        pair = typo[at - 1 : at + 1]
        slips = [pair[0], pair + pair[1], pair[::-1], pair[0] + rng.choice(list("aeiou"))]
        typo = typo[: at - 1] + slips[rng.integers(len(typo) < 4, len(slips))] + typo[at + 1 :]
    return typo

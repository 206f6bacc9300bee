"""A made-up street directory, and simulated OCR engines that each confuse letters in their own way."""

import random

import pandas as pd

SYLLABLES = ["bar", "cor", "del", "du", "fer", "gau", "lem", "mar", "nier", "on", "per", "rot", "tin", "val"]
TRADES = ["boulanger", "cordonnier", "ébéniste", "horloger", "libraire", "notaire", "serrurier", "tailleur"]
STREETS = ["de Sèvres", "du Temple", "Montmartre", "Saint-Denis", "Saint-Honoré", "de Vaugirard"]
CONFUSIONS = {
    "engine a": {"e": "c", "n": "u", "é": "e", "l": "1"},
    "engine b": {"m": "rn", "o": "0", "é": "e", " ": "", ",": "."},
    "engine c": {"i": "l", "r": "t", "a": "o", "u": "n", ".": ""},
}


def simulate_scans(entries: int, rate: float = 0.15, seed: int = 0) -> tuple[pd.DataFrame, "pd.Series[str]"]:
    """The answers and the true texts. An engine misreads a letter that it confuses at this `rate`."""
    rng = random.Random(seed)
    truths = [
        f"{''.join(rng.sample(SYLLABLES, 3)).capitalize()}, {rng.choice(TRADES)}, "
        f"rue {rng.choice(STREETS)}, {rng.randint(1, 99)}."
        for _ in range(entries)
    ]
    rows = [
        (task, engine, "".join(own.get(each, each) if rng.random() < rate else each for each in truth))
        for task, truth in enumerate(truths)
        for engine, own in CONFUSIONS.items()
    ]
    return pd.DataFrame(rows, columns=["task", "worker", "text"]), pd.Series(truths).rename_axis("task")

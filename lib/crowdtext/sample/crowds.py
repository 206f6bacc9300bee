"""Simulated crowds that are unlike the speech on which `fast` and `best` were trained.

Every text here is model-written or drawn at random. No shipped weights have learnt from these crowds.
"""

import random
import string
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from crowdtext.runtime.files import read_text
from crowdtext.sample import FOLDER

FIRST_NAMES = ["Ann", "Amir", "Chidi", "Elin", "Femi", "Goran", "Hana", "Jun", "Kofi", "Mark", "Rose", "Will"]
SURNAMES = ["Abara", "Baker", "Czerny", "Dubois", "Eze", "Green", "Iyer", "Kowalczyk", "Lee", "Smyth"]
REPLIES = [
    "no speech",
    "i cannot hear anything",
    "turn on the light",
    "turn off the light",
    "turn on the fan",
]
SPAM = ["no idea", "i do not know what this is", "ok", "asdf"]
WORDS = {
    "German": "die katze war in der küche und das kind hat am morgen einen brief an seine mutter geschrieben "
    "wir sind nach dem essen mit dem zug zum see gefahren weil es so warm ist",
    "Russian": "мы пошли домой поздно вечером и долго говорили о том как прошёл этот день в городе где "
    "всегда идёт дождь а река течёт мимо старого моста",
    "Chinese": " ".join("今天气很好我们去公园散步他在家里看书吃饭喝茶朋友明年春想到北京上海学习中文工作"),
    "Digits": " ".join(string.digits),
}


class Kind(NamedTuple):
    """How to draw a true text, and how a worker with this error rate types it."""

    draw: Callable[[random.Random], str]
    garble: Callable[[str, float, random.Random], str]


class SimulatedCrowd(NamedTuple):
    answers: pd.DataFrame
    truths: "pd.Series[str]"


def _typo(word: str, rng: random.Random) -> str:
    at, letters = rng.randrange(len(word)), string.ascii_lowercase if word.isascii() else word
    letter = rng.choice(string.digits if word[at].isdigit() else letters)
    return (
        word[:at] + rng.choice(["" if len(word) > 1 else letter, letter, letter + word[at]]) + word[at + 1 :]
    )


def _choice(options: list[str], skew: float = 0) -> Kind:
    """A closed set, in which a wrong answer is another of the set."""
    weights = [(rank + 1) ** -skew for rank in range(len(options))]

    def garble(truth: str, rate: float, rng: random.Random) -> str:
        others = [each for each in rng.sample(options, 2) if each != truth]
        return others[0] if rng.random() < rate else truth

    return Kind(lambda rng: rng.choices(options, weights)[0], garble)


def _typed(draw: Callable[[random.Random], str], vocabulary: list[str], space: str = " ") -> Kind:
    """An open text, whose words are mistyped, replaced, dropped or added to."""

    def garble(truth: str, rate: float, rng: random.Random) -> str:
        words = truth.split() if space else list(truth)
        rate /= min(len(words), 2)
        typed = []
        for word in words:
            other = rng.choice(vocabulary)
            slips = [_typo(word, rng) if space else other, other, "", f"{word}{space}{other}"]
            typed.append(rng.choices(slips, [4, 3, 2, 1])[0] if rng.random() < rate else word)
        return space.join(filter(None, typed)) or truth[:1]

    return Kind(draw, garble)


def _swap_for_common_words(truth: str, rate: float, rng: random.Random) -> str:
    """A language model would prefer the wrong words."""
    words = (
        rng.choice(["the", "a", "and", "it"]) if rng.random() < rate / 2 else word for word in truth.split()
    )
    return " ".join(words)


def _code(rng: random.Random) -> str:
    return "".join(rng.choices(string.ascii_uppercase + string.digits, k=6))


def _name(rng: random.Random) -> str:
    return f"{rng.choice(FIRST_NAMES)} {rng.choice(SURNAMES)}"


def _order(rng: random.Random) -> str:
    return f"please send {rng.randrange(2, 99)} boxes to {_name(rng)} at gate {_code(rng)[:3]} before noon"


def kinds() -> dict[str, Kind]:
    sentences = read_text(FOLDER / "recordings.txt").splitlines()
    english, rng = " ".join(sentences).split(), random.Random(0)

    def word_list(words: list[str], space: str = " ") -> Kind:
        return _typed(lambda rng: space.join(rng.choices(words, k=rng.randint(4, 12))), words, space)

    def sentence(rng: random.Random) -> str:
        """Two halves of two sentences, so that few texts come twice."""
        first, second = (each.split() for each in rng.sample(sentences, 2))
        return " ".join(first[: len(first) // 2 + 1] + second[len(second) // 2 :])

    return {
        "Yes or no": _choice(["yes", "no"]),
        "Mostly no": _choice(["no", "yes"], skew=3),
        "10 labels": _choice(sorted(set(english))[10:20]),
        "1,000 codes": _choice([_code(rng) for _ in range(1000)]),
        "Stock replies": _choice(REPLIES, skew=1),
        "54 sentences": _choice(sentences),
        "Typed codes": _typed(_code, [_code(rng) for _ in range(1000)]),
        "Names": _typed(_name, FIRST_NAMES + SURNAMES),
        "Orders": _typed(_order, FIRST_NAMES + SURNAMES + english),
        "Word lists": word_list(english),
        **{name: word_list(words.split(), " " * (name != "Chinese")) for name, words in WORDS.items()},
        "Swapped words": Kind(sentence, _swap_for_common_words),
        "Sentences": _typed(sentence, english),
        "Paragraphs": _typed(lambda rng: " ".join(rng.sample(sentences, rng.randint(4, 12))), english),
    }


def simulate_crowd(
    kind: Kind, tasks: int, voters: int, *, spammers: float = 0, even: bool = False, seed: int = 0
) -> SimulatedCrowd:
    """Each task goes to `voters` of 20 workers, who err at 5% to 35%, or all at 20% if they are `even`.

    `spammers` is their share. They repeat one true text, repeat a stock phrase, or type at random.
    """
    rng = random.Random(seed)
    rates = [0.2 if even else rng.uniform(0.05, 0.35) for _ in range(20)]
    pasted, stock = kind.draw(rng), rng.choice(SPAM)
    truths, rows = [kind.draw(rng) for _ in range(tasks)], []
    for task, truth in enumerate(truths):
        for worker in rng.sample(range(len(rates)), voters):
            if worker < spammers * len(rates):
                text = (pasted, stock, kind.draw(rng))[worker % 3]
            else:
                text = kind.garble(truth, rates[worker], rng)
            rows.append((task, f"worker {worker}", text))
    return SimulatedCrowd(pd.DataFrame(rows, columns=["task", "worker", "text"]), pd.Series(truths))

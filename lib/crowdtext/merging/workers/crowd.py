"""Which answers vote, and how much each counts, from the file alone."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from crowdtext.merging.alignment.short_forms import Numerals
from crowdtext.merging.answers import clean_answers
from crowdtext.merging.workers.bags import Bags
from crowdtext.merging.workers.domain import Kind, are_spelt_out, english_tasks, sentence_tasks, subjects
from crowdtext.merging.workers.junk import find_junk
from crowdtext.merging.workers.labels import vote_on_labels
from crowdtext.merging.workers.peers import Peers
from crowdtext.merging.workers.systems import are_a_panel, have_style, kinship
from crowdtext.merging.workers.traits import Reliability
from crowdtext.runtime.arrays import Bools, Floats, Ints, places_in, spread
from crowdtext.runtime.chunks import moved, release_memory
from crowdtext.runtime.texts import in_arrow
from crowdtext.text.tokens import to_plain_keys

MOST_VOTERS, MOST_FOR_THE_MODEL = 301, 15
PANEL_TASKS = 20  # Fewer can't show who errs with whom.


@dataclass(frozen=True)
class Crowd:
    """The answers that vote, sorted by task and then from the most reliable.

    Attributes:
        answers: `task`, a number for the `worker`, the keys as `text`, the answer as `typed`, its `weight`,
            its `own_share` of a vote, and whether it `has_style`: a say in case and punctuation.
            The same throughout a task are `english`, its `kind` and `subject`, and how its `numerals` are
            compared. In a `panel`, the same few workers answer the whole file.
            Of a label's answers only the winners are here, with its `label_probability`.
        traits: One row an answer. The first is how far its worker's other answers err.
        tasks_with: For each word, the number of the file's tasks in which someone typed it.
    """

    answers: pd.DataFrame
    traits: Floats
    trait_names: list[str]
    tasks_with: Counter[str]

    def rows(self, chosen: Bools | Ints | slice) -> "Crowd":
        return replace(self, answers=self.answers.iloc[chosen], traits=self.traits[chosen])

    def only(self, tasks: pd.Index) -> "Crowd":
        return self.rows(self.answers["task"].isin(tasks).to_numpy())


class Setting(NamedTuple):
    """What a merge knows beyond the answers.

    Attributes:
        own_model: A user tuned the model on their kind of text, so it gets every task but the labels.
        by_heads: A strict majority always stands. The vote gets every task, and no answer loses its place.
        recognisers: The workers are speech recognisers. They err unlike a crowd, so the vote gets every task.
    """

    own_model: bool = False
    by_heads: bool = False
    recognisers: bool = False


def estimate_reliability(
    answers: pd.DataFrame, setting: Setting, is_misread: Bools | bool = False, fields: Ints | int = 0
) -> Crowd:
    """`answers` has `task`, `worker`, the keys as `text`, and `typed`, and holds copies side by side.

    `is_misread` is by answer: whether its task goes letter by letter, unless it is a label. So are the
    numbers of their `fields`. `answers` is emptied, to save memory.
    """
    crowd, voters = _without_texts(answers, setting, is_misread, fields)
    texts = moved(moved(answers)[["text", "typed"]], voters)
    return replace(crowd, answers=pd.concat([crowd.answers, texts], axis=1))


def _without_texts(
    answers: pd.DataFrame, setting: Setting, is_misread: Bools | bool, fields: Ints | int
) -> tuple[Crowd, Ints]:
    """And its rows among `answers`. Each step frees what it can, since a large file's peak is here."""
    release_memory(len(answers))
    text: Any = pd.factorize(answers["text"])[0].astype(np.int32)
    (task, tasks), worker = pd.factorize(answers.pop("task")), pd.factorize(answers.pop("worker"))[0]
    bags, peers = Bags(task, answers["text"]), Peers(task, answers["text"])
    release_memory(len(answers))
    is_ascii = np.asarray(pc.string_is_ascii(in_arrow(answers["text"])))
    junk, is_proven_junk = find_junk(task, worker, text, peers, bags, is_ascii)
    is_panel = setting.recognisers or (task.max() + 1 >= PANEL_TASKS and are_a_panel(task, worker))
    akin = kinship(worker, peers, bags.lengths) if is_panel and not setting.by_heads else np.zeros((1, 1))
    own_share = np.broadcast_to(1 / (1 + akin.sum(1)), len(task))
    release_memory(len(task))
    reliability = Reliability(task, worker, bags, peers, junk, akin if setting.recognisers else None)
    weight, is_stray, is_central = reliability.weight, reliability.is_stray, reliability.is_central
    del akin, peers
    traits, trait_names = reliability.traits(answers["typed"])
    del reliability
    is_english, tasks_with, lengths = english_tasks(task, bags, weight), bags.tasks_with, bags.lengths
    del bags

    subject: Any = subjects(task, answers["text"], fields).astype(np.int32)
    order = np.lexsort((-weight.round(9), task))
    is_sentence = sentence_tasks(task, lengths, is_english, answers["text"], order) | setting.own_model
    is_stock, is_label, label_probability = vote_on_labels(
        task, worker, text, ~is_proven_junk, answers["text"], subject
    )
    is_sentence &= ~(is_stock | is_misread)
    if setting.by_heads or setting.recognisers:
        is_label[:] = is_sentence[:] = junk[:] = False
        is_proven_junk &= not setting.by_heads
    kind = np.select(
        [is_label, is_sentence, is_misread], [Kind.LABEL, Kind.SENTENCE, Kind.LETTERS], Kind.TEXT
    ).astype(np.int8)
    is_spelt_out = is_sentence & (is_sentence.any() and are_spelt_out(task, answers["text"]))
    numerals = np.select(
        [is_english & setting.recognisers, is_spelt_out], [Numerals.AS_SPOKEN, Numerals.SPELT_OUT]
    ).astype(np.int8)

    # An answer to some other recording has nothing to add, and the model has seen too few to ignore it.
    is_unrelated = is_stray & (spread(task, is_central & ~junk) > 1)
    # The vote learns how often workers guess, so it must see those of one word.
    junk = np.select(
        [is_label, is_sentence],
        [label_probability == 0, junk | is_unrelated],
        is_proven_junk | (junk & (lengths > 1)),
    )
    is_kept = ~junk | (spread(task, ~junk) == 0)
    # The model can't take so many answers, and with so many the vote needs no help.
    kind[is_sentence & (spread(task, is_kept) > MOST_FOR_THE_MODEL)] = Kind.TEXT
    rows = np.flatnonzero(is_kept & (np.bincount(task) > MOST_FOR_THE_MODEL)[task])
    is_kept[rows] = _evenly(task[rows], np.where(is_label[rows], MOST_FOR_THE_MODEL, MOST_VOTERS))
    voters = order[is_kept[order]]
    del order, text, lengths
    release_memory(len(task))
    columns: dict[str, Any] = {
        "task": tasks.take(task),
        "worker": worker.astype(np.int32),
        "weight": weight,
        "subject": subject,
        "own_share": own_share.astype(np.float32),
        "panel": np.full(len(task), is_panel),
        "english": is_english,
        "kind": kind,
    }
    columns["has_style"] = (
        have_style(worker, answers["typed"]) if setting.recognisers else np.ones(len(task), bool)
    )
    columns |= {"numerals": numerals, "label_probability": label_probability}
    for trait in traits.T:  # In place, since a second copy would be a large file's peak of memory.
        trait[: len(voters)] = trait[voters]
    kept = pd.DataFrame({name: columns.pop(name)[voters] for name in list(columns)}, copy=False)
    return Crowd(kept, traits[: len(voters)], trait_names, tasks_with), voters


def _evenly(task: Ints, most: Ints) -> Bools:
    """At `most` so many answers of each task. Copies lie side by side, so each text keeps its share."""
    sizes = np.bincount(task)
    place, step = places_in(sizes), np.minimum(most / sizes[task], 1)
    return np.asarray(np.floor((place + 1) * step + 0.5) > np.floor(place * step + 0.5))


def crowd_of(data: pd.DataFrame, setting: Setting = Setting()) -> Crowd:  # noqa: B008 (a tuple)
    """Of whole tasks, with nothing screened or cut: for training, and for a look at one step."""
    return estimate_reliability(clean_answers(data, any_order=True, normaliser=to_plain_keys), setting)

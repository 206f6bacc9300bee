"""Choosing each span's letters, by the workers' confusions and the file's language, both fitted by EM."""

import unicodedata
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np
import pandas as pd

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork, by_voters
from crowdtext.merging.alignment.progressive import GAP
from crowdtext.merging.deciding.hypothesis import Hypothesis, Reading
from crowdtext.merging.scoring.letters.columns import END, Columns
from crowdtext.merging.scoring.letters.figures import without_spliced_figures
from crowdtext.merging.scoring.letters.language import CONTEXT, log_probabilities
from crowdtext.merging.scoring.letters.lines import LEAST_LINES, in_order_of
from crowdtext.merging.scoring.letters.misreading import Misreading
from crowdtext.merging.scoring.letters.spans import Candidates, Hypotheses, Spans
from crowdtext.merging.workers.crowd import Crowd
from crowdtext.runtime.arrays import Floats, Ints, places_in, spread, starts_of
from crowdtext.text.english import UNKNOWN, english
from crowdtext.text.tokens import keys_within

ROUNDS, PASSAGE_LETTERS = 2, 20
BLOCK_SPANS = 100  # So that the parts of a long page teach one another its language.
# How steeply a worker's weight falls with their error, in the vote that starts the rounds.
FIRST_TRUST = 7 / 3
# In log odds: the most that the language can say against a strict majority's word. That is enough to undo a
# confusion that its typists often make, and too little to turn a rare name into a common one.
AGAINST_A_MAJORITY = 3.0
# A word that the guide lacks is easily lost. So the fullest answer guides, unless it must order lines too.
FOR_A_HOLE = 10
FOR_UNKNOWN_WORDS = 4  # From the log of their share to a worker's error.
TEMPERATURE = 2.0  # For the confidence, since the errors of one word are not independent.


def letter_hypotheses(chunk: Crowd) -> Iterator[Hypothesis]:
    """One for the tasks of each number of answers. All tasks of the chunk teach one another."""
    task = pd.factorize(chunk.answers["task"])[0]
    sizes, (faults, error) = np.bincount(task), _records(chunk, task)
    order = np.lexsort((faults, task))  # The first guides.
    chunk = chunk.rows(order)
    columns = Columns(_prepared(chunk.answers["typed"].tolist(), sizes), sizes)
    worker, trust = np.zeros(columns.has.shape, dtype=np.int64), np.zeros(columns.has.shape)
    worker[columns.has] = pd.factorize(chunk.answers["worker"])[0]
    behind = error[order].astype(float) - np.minimum.reduceat(error[order], starts_of(sizes))[task]
    trust[columns.has] = np.exp(-FIRST_TRUST * behind)
    text, slot, sureness = _read(columns, worker, trust)

    written = columns.strings(text, slot)
    typed = np.column_stack([columns.strings(letters, slot) for letters in columns.grid.T])
    slot_task = columns.task[starts_of(np.bincount(slot))]
    is_compared = columns.has[slot_task] & (sizes[slot_task, None] > 1)
    readers, count = worker[slot_task][is_compared], worker.max() + 1
    agreed = np.bincount(readers, (typed == written[:, None])[is_compared], count)
    # An only answer is as sure as its worker's words are right elsewhere.
    record = (agreed + 4) / (np.bincount(readers, minlength=count) + 5)
    sureness = np.where((sizes[slot_task] > 1) | (written == ""), sureness, record[worker[slot_task, 0]])
    for part, voters in by_voters(chunk):
        own = sizes[slot_task] == voters
        own_task = pd.factorize(slot_task[own])[0]
        reading = Reading(written[own], typed[own, :voters])
        yield _as_words(part, own_task, *without_spliced_figures(reading, own_task, sureness[own]))


def _records(chunk: Crowd, task: Ints) -> tuple[Floats, Floats]:
    """By answer: its faults, which are judged on words in whatever order, and its worker's error.

    Two answers are equally far from each other. There the worker with fewer unknown words is the better.
    """
    names = ("worker's extra words", "worker's missing words", "missing words")
    extra, missing, own = chunk.traits[:, list(map(chunk.trait_names.index, names))].T
    is_page = spread(task, chunk.answers["typed"].str.count("\n").to_numpy() >= LEAST_LINES - 1) > 0
    faults, error = extra + missing + own * np.where(is_page, 1, FOR_A_HOLE), chunk.traits[:, 0].copy()
    rows = np.flatnonzero(np.bincount(task)[task] == 2)
    if len(rows):
        words = [text.split() for text in chunk.answers["text"].tolist()]
        ids, distinct = pd.factorize(np.array(list(chain.from_iterable(words)), dtype=object))
        is_unknown = english().look_up(distinct.tolist()) == UNKNOWN
        is_unknown &= np.array([chunk.tasks_with[each] < 2 for each in distinct])
        lengths, worker = np.array(list(map(len, words))), chunk.answers["worker"].to_numpy()
        unknown = np.bincount(np.repeat(np.arange(len(task)), lengths), is_unknown[ids], len(task))
        share = np.log((spread(worker, unknown) + 5) / (spread(worker, lengths) + 25))
        faults[rows] = error[rows] = FOR_UNKNOWN_WORDS * share[rows]
    return faults, error


def _prepared(typed: list[str], sizes: Ints) -> list[str]:
    """All get their guide's margins, which join a long text's segments."""
    texts = []
    for start, stop in pairwise([0, *np.cumsum(sizes).tolist()]):
        own = typed[start:stop]
        if len(set(own)) > 1:
            before, _, after = own[0].partition(own[0].strip())
            guide, *others = (unicodedata.normalize("NFC", each.strip()) for each in own)
            own = [before + each + after for each in (guide, *(in_order_of(guide, text) for text in others))]
        texts += own
    return texts


def _first_vote(columns: Columns, candidates: Candidates, trust: Floats) -> Floats:
    """The probability of each candidate. A passage that only the guide, or one of two, has starts as right.

    Poor engines miss the same faint lines. If it is junk, the language then drops it word by word.
    """
    votes = np.bincount(candidates.of.ravel(), trust[columns.task].ravel()).astype(float) ** 3
    is_pair = (columns.has.sum(1) == 2)[columns.task] & (columns.grid[:, 0] == GAP)
    own = candidates.of[np.arange(len(is_pair)), is_pair.astype(int)]
    is_lone = (candidates.best(votes) != own) & (candidates.letter[own] != GAP)
    so_far = np.append(0, np.cumsum(is_lone))
    opens = so_far[PASSAGE_LETTERS:] - so_far[:-PASSAGE_LETTERS] >= 0.75 * PASSAGE_LETTERS
    opens &= columns.task[PASSAGE_LETTERS - 1 :] == columns.task[: len(opens)]
    passages = np.flatnonzero(opens)[:, None] + np.arange(PASSAGE_LETTERS)
    votes[own[passages]] *= 1000
    return np.asarray(votes / spread(candidates.column, votes))


def _read(columns: Columns, worker: Ints, trust: Floats) -> tuple[Ints, Ints, Floats]:
    """By column, the chosen letter and the slot. Then the probability that each slot's words are right."""
    candidates = Candidates(columns)
    right = _first_vote(columns, candidates, trust)
    chosen, misreading = candidates.best(right), Misreading(columns, candidates, worker)
    for _ in range(ROUNDS):
        spans = Spans(columns, candidates, chosen)
        if not len(spans.disputed):
            risk = np.zeros(len(spans.sizes))
            break
        hypotheses = Hypotheses(columns, candidates, spans, misreading.fit(spans, right))
        scores = _scores(columns, spans, hypotheses, misreading)
        winners = np.flatnonzero(scores == hypotheses.highest(scores))
        winners = winners[np.diff(hypotheses.rank[winners], prepend=-1) > 0]
        is_chosen = np.repeat(np.isin(np.arange(len(scores)), winners), hypotheses.sizes)
        chosen = chosen.copy()
        chosen[candidates.column[hypotheses.cells[is_chosen]]] = hypotheses.cells[is_chosen]

        right = np.ones(len(right))
        right[hypotheses.cells] = 0
        right += np.bincount(
            hypotheses.cells, np.repeat(_softmax(hypotheses, scores), hypotheses.sizes), len(right)
        )
        differs = hypotheses.words != hypotheses.words[winners][hypotheses.rank]
        doubt = _softmax(hypotheses, scores / TEMPERATURE) * differs
        risk = np.bincount(hypotheses.span, doubt, len(spans.sizes)).astype(float)
    text = candidates.letter[chosen]
    slot = _slots(columns, spans, text)
    return text, slot[spans.of], np.exp(np.bincount(slot, np.log1p(-risk.clip(max=0.99))))


def _scores(columns: Columns, spans: Spans, hypotheses: Hypotheses, misreading: Misreading) -> Floats:
    within, after = _fluency(columns, spans, hypotheses, misreading.alone)
    fluency = within + after - hypotheses.highest(after)
    jumble = hypotheses.total(misreading.alone[hypotheses.letters])
    gain, has = fluency - jumble, columns.has[spans.task[hypotheses.span]]
    typists = ((hypotheses.words[hypotheses.of][hypotheses.rank] == hypotheses.words[:, None]) & has).sum(1)
    is_majority = (typists > 1) & (2 * typists > has.sum(1))
    most = hypotheses.highest(np.where(is_majority, gain, -np.inf)) + AGAINST_A_MAJORITY
    prior = jumble + np.where(most > -np.inf, np.minimum(gain, most), gain)
    return np.where(hypotheses.is_splice, -np.inf, prior + misreading.likelihoods(hypotheses, prior))


def _fluency(columns: Columns, spans: Spans, hypotheses: Hypotheses, alone: Floats) -> tuple[Floats, Floats]:
    """The log probability of each hypothesis, and of the letters after it. All digits count as one."""
    kind = np.where(columns.is_digit, columns.is_digit.argmax(), np.arange(len(columns.alphabet)))
    is_written, is_own = spans.text != GAP, hypotheses.letters != GAP
    text = np.pad(kind[spans.text[is_written]], CONTEXT, constant_values=END)
    block = spans.task + places_in(np.bincount(spans.task)) // BLOCK_SPANS
    text_block = np.pad(block[spans.of[is_written]], CONTEXT, mode="edge")
    so_far, steps = np.append(0, np.cumsum(is_written)), np.arange(CONTEXT)
    first, lengths = spans.starts[hypotheses.span], hypotheses.total(is_own).astype(np.int64)
    starts = starts_of(lengths + 2 * CONTEXT)
    own = np.repeat(starts + CONTEXT, lengths) + places_in(lengths)
    after = (starts + CONTEXT + lengths)[:, None] + steps

    asked = np.empty(after[-1, -1] + 1, dtype=np.int64)
    asked[starts[:, None] + steps] = text[so_far[first, None] + steps]
    asked[own] = kind[hypotheses.letters[is_own]]
    asked[after] = text[so_far[first + hypotheses.sizes, None] + CONTEXT + steps]
    asked_block, shares = np.repeat(block[hypotheses.span], lengths + 2 * CONTEXT), np.exp(alone)
    shares[END] = len(columns.has) / len(text)
    logs = log_probabilities(
        text, text_block, asked, asked_block, np.bincount(kind, shares, len(kind)).astype(float)
    )
    within = logs[own] - np.log(10) * columns.is_digit[asked[own]]
    return np.bincount(np.repeat(np.arange(len(lengths)), lengths), within, len(lengths)).astype(float), logs[
        after
    ].sum(1)


def _softmax(hypotheses: Hypotheses, scores: Floats) -> Floats:
    odds = np.exp(scores - hypotheses.highest(scores))
    return odds / spread(hypotheses.rank, odds)


def _slots(columns: Columns, spans: Spans, text: Ints) -> Ints:
    """Each span's slot. Spans share one where the last round took away the space between them."""
    last = np.maximum.accumulate(np.where(text != GAP, np.arange(len(text)), -1))[
        spans.starts + spans.sizes - 1
    ]
    written = np.flatnonzero(text != GAP)
    following = written[np.searchsorted(written, spans.starts + spans.sizes).clip(max=len(written) - 1)]
    # A passage that is left out after a word keeps its own slots, so that it shows.
    is_left_out = np.roll(spans.total(columns.is_ink[text]) == 0, -1) & ~columns.is_ink[text[following]]
    ends = ~columns.is_ink[text[last]] | (last < 0) | is_left_out
    return np.asarray(np.cumsum(ends) - ends)


def _as_words(crowd: Crowd, slot_task: Ints, reading: Reading, sureness: Floats) -> Hypothesis:
    ids, strings = pd.factorize(np.column_stack([reading.typed, reading.written]).ravel())
    numbers, words = pd.factorize(np.array(["", *map(keys_within, strings.tolist())], dtype=object))
    grid = numbers[1:][ids].reshape(len(slot_task), -1)
    nothing = np.empty(0, dtype=np.int64)
    confusion_net = ConfusionNetwork(crowd, words, words, grid[:, :-1], slot_task, nothing)
    return Hypothesis(confusion_net, words[grid[:, -1]], sureness, reading=reading)

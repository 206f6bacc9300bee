"""From each annotator's spans to one set a text: marks, candidates, the model's belief, and the choice."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crowdtext.formats.spans.spans import MarkedText
from crowdtext.merging.spans.candidates import Candidates, groups
from crowdtext.merging.spans.marks import Marks, ranges
from crowdtext.merging.spans.model import Model
from crowdtext.runtime.arrays import Floats, spread

# Marked stretches that several annotators saw. Up to the first the vote decides, from the second the model.
TOO_FEW, ENOUGH = 40, 100
# F1 gains from whatever is likelier than half of F1 itself.
WORTH_MARKING, WORDS_WEIGHT = 1 / 3, 2.5
# Errors that most annotators share can't be seen. These allow for them: in proportion to the disagreement in
# the file, and to that about a span's own label.
SHARED_ERRORS, SHARED_MISLABELS = 0.25, 0.4
COLUMNS = ["text", "start", "end", "label", "confidence"]


def consensus(texts: Sequence[MarkedText], *, by_heads: bool = False) -> pd.DataFrame:
    """One row a span: the number of its `text`, `start`, exclusive `end`, `label` and `confidence`.

    The confidence is the probability that both edges and the label are right. `by_heads` asks for the vote.
    """
    marks = Marks(texts)
    if not len(marks.start):
        return pd.DataFrame(columns=COLUMNS)
    candidates = Candidates(marks)
    share = _shares(marks, candidates)
    gain, confidence = _by_vote(marks, candidates, share)
    shared = len(np.unique(candidates.stretch[candidates.voters > 1]))
    if trust := 0 if by_heads else np.clip((shared - TOO_FEW) / (ENOUGH - TOO_FEW), 0, 1):
        modelled = _by_model(marks, candidates, share)
        gain, confidence = trust * np.array(modelled) + (1 - trust) * np.array([gain, confidence])
    # What everyone marked alike stands. Such spans don't overlap, and no rival has any other word of theirs.
    chosen = candidates.best(
        np.where(candidates.backers == candidates.voters, 10.0 * candidates.length, gain)
    )
    start, end = candidates.start[chosen], candidates.end[chosen]
    columns = (
        marks.text[marks.layer_at[start]],
        marks.offsets_at[start, 0],
        marks.offsets_at[end - 1, 1],
        np.array(marks.labels, dtype=object)[candidates.kind[chosen]],
        confidence[chosen],
    )
    spans = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
    return spans.groupby(COLUMNS[:-1], as_index=False).max()


def _shares(marks: Marks, candidates: Candidates) -> Floats:
    """For each word of each candidate, the share of the annotators who gave it that label."""
    mark, position = ranges(marks.start, marks.end)
    same = groups(
        np.append(position, candidates.position),
        np.append(marks.kind[mark], candidates.kind[candidates.covering]),
    )
    votes = spread(same, np.arange(len(same)) < len(mark))[len(mark) :]
    return np.asarray(votes / candidates.voters[candidates.covering])


def _by_vote(marks: Marks, candidates: Candidates, share: Floats) -> tuple[Floats, Floats]:
    """Gains and confidences. A word is in if half marked it, and most votes then settle labels and breaks."""
    voters, covering = candidates.voters, candidates.covering
    is_in = 2 * marks.votes_at()[candidates.position] >= voters[covering]
    by_word = np.where(is_in, 0.1 + 0.1 * share + 0.02 * (candidates.backers / voters)[covering], -0.5)
    return np.bincount(covering, by_word).astype(float), (candidates.backers + 0.5) / (voters + 1)


def _by_model(marks: Marks, candidates: Candidates, share: Floats) -> tuple[Floats, Floats]:
    """Gains and confidences. A span gains for being exactly right, and for each word that is."""
    there, start, end = Model(marks, candidates).fit()
    exact, covering, spans = there * start * end, candidates.covering, there.sum() + 1e-9
    by_word = spread(groups(candidates.position, candidates.kind[covering]), there[covering])
    words = np.bincount(covering, by_word - WORTH_MARKING) * spans / (there @ candidates.length + 1e-9)
    gain = exact - WORTH_MARKING * exact.sum() / spans + WORDS_WEIGHT * words
    disagreement = 1 - there @ (candidates.backers / candidates.voters) / spans
    marked = np.bincount(covering, marks.votes_at()[candidates.position]) / candidates.voters
    dissent = 1 - np.bincount(covering, share) / marked
    return gain, exact * (1 - SHARED_ERRORS * disagreement) * (1 - SHARED_MISLABELS * dissent)

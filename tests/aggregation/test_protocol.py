import pandas as pd

from crowdtext.aggregation import protocol
from crowdtext.aggregation.protocol import (
    CROWDSPEECH_PARTS,
    Tasks,
    borrow_clips,
    compact_split,
    official_split,
)


def tasks(count):
    ids = [str(number) for number in range(count)]
    return Tasks(pd.DataFrame({"task": ids, "text": "a"}), pd.Series("a", index=ids))


def test_compact_parts_are_disjoint_and_have_their_sizes():
    parts = [set(part.answers["task"]) for part in vars(compact_split(tasks(4502))).values()]
    assert list(map(len, parts)) == [2000, 250, 750]
    assert len(set().union(*parts)) == 3000


def test_official_parts_have_the_papers_sizes():
    split = official_split(tasks(9700), tasks(4502))
    assert [len(part.truths) for part in vars(split).values()] == [9400, 300, 4502]
    assert split.train.truths.index.intersection(split.select.truths.index).empty


def test_borrowed_clips_are_training_clips_of_fitting_length(monkeypatch):
    def clips(part, _=None):
        texts = pd.Series({f"{part}/{number}": " ".join("a" * (1 + number % 5)) for number in range(100)})
        return Tasks(texts.rename_axis("task").reset_index(name="text"), texts)

    monkeypatch.setattr(protocol, "load_crowdspeech", clips)
    like = Tasks(tasks(40).answers, pd.Series(["a b", "a b c"] * 20, index=tasks(40).truths.index))
    borrowed = borrow_clips(like, None)
    assert set(borrowed.truths) == {"a a", "a a a"}
    assert len((like + borrowed).answer_lists()) == 80
    for part in ("dev-clean", "dev-other"):
        split = compact_split(clips(part), CROWDSPEECH_PARTS)
        assert borrowed.truths.index.isin(split.train.truths.index).any()
        assert not borrowed.truths.index.isin((split.select + split.report).truths.index).any()

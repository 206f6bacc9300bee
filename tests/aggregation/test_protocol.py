import pandas as pd

from crowdtext.aggregation.protocol import Tasks, compact_split, official_split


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

"""Corrections that hold single passages of a long text."""

import io

import pandas as pd
import pytest

import crowdtext
from crowdtext import InputError
from crowdtext.aggregation import Fast
from crowdtext.aggregation.review.corrections import corrected, read_corrections

FIRST, SECOND, THIRD = "We left the quay at dawn.", "The wind was in the east today.", "By noon we saw land."
TYPED = '- So the wind, "NW",  dropped.'
HEADER = "task,text,passage,checked,merged,corrections_version\n"


def rows(*passages):
    """Each is a merged text, or that and what was typed for it."""
    pairs = [(each, None) if isinstance(each, str) else each for each in passages]
    return pd.DataFrame(
        {
            "task": "log",
            "text": [
                merged if typed is None else "'" * typed.startswith("-") + typed for merged, typed in pairs
            ],
            "passage": [f"{at + 1} of {len(pairs)}" for at in range(len(pairs))],
            "checked": ["no" if typed is None else "yes" for _, typed in pairs],
            "merged": [merged for merged, _ in pairs],
            "corrections_version": 2,
        }
    )


def answers(*texts):
    return pd.DataFrame({"task": "log", "worker": list("abcde")[: len(texts)], "text": texts})


@pytest.fixture
def merged(write):
    def merged(table, *texts, **options):
        return crowdtext.merge(answers(*texts), corrections=write(table.to_csv(index=False)), **options).iloc[
            0
        ]

    return merged


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        (f"{FIRST}\n{SECOND}\n\n{THIRD}", f"{FIRST}\n{TYPED}\n\n{THIRD}"),
        (f"Day one. {FIRST} A wind is in the west to day. {THIRD}", f"Day one. {FIRST} {TYPED} {THIRD}"),
        (
            f"We left the quay at dusk. {SECOND} At noon we saw land.",
            f"We left the quay at dusk. {TYPED} At noon we saw land.",
        ),
        (f"{FIRST} So the wind was in the east today. {THIRD}", f"{FIRST} {TYPED} {THIRD}"),
        (
            f"{FIRST} Gulls came. {SECOND} Rain fell. {THIRD}",
            f"{FIRST} Gulls came. {TYPED} Rain fell. {THIRD}",
        ),
        (f"{FIRST} {THIRD}", f"{FIRST} {TYPED} {THIRD}"),
        (FIRST, f"{FIRST} {TYPED}"),
        (THIRD, f"{TYPED} {THIRD}"),
        ("", TYPED),
    ],
)
def test_a_checked_passage_takes_its_place_in_a_text_that_has_changed(merged, now, expected):
    row = merged(rows(FIRST, (SECOND, TYPED), THIRD), now, now)
    assert (row["text"], row["corrected"], row["confidence"] < 1) == (expected, False, True)


@pytest.mark.parametrize(
    ("passages", "now", "expected"),
    [
        (
            [FIRST, FIRST, (FIRST, "Again."), FIRST],
            "Oh." + f" {FIRST}" * 4,
            f"Oh. {FIRST} {FIRST} Again. {FIRST}",
        ),
        ([(FIRST, "One."), (SECOND, ""), THIRD], f"{FIRST} {SECOND} {THIRD}", f"One. {THIRD}"),
        ([FIRST, (SECOND, "")], f"{FIRST} {SECOND}", FIRST),
        (
            ["猫が来た。", ("犬が見た。", "犬がいた。"), "鳥も来た。"],
            "黒猫が来た。犬は見た。鳥も来た。",
            "黒猫が来た。犬がいた。鳥も来た。",
        ),
    ],
)
def test_refrains_deleted_passages_and_unspaced_scripts(merged, passages, now, expected):
    assert merged(rows(*passages), now, now)["text"] == expected


def test_the_rest_keeps_its_own_doubt(merged):
    texts = [f"{FIRST} {SECOND} {THIRD}", f"{FIRST} The wine is on the yeast today. By noon we saw sand."]
    fitted = Fast(as_typed=True).fit(answers(*texts))
    before, words = fitted.tasks_.iloc[0], fitted.words_["confidence"]
    row = merged(rows(FIRST, (SECOND, TYPED), THIRD), *texts)
    in_passage = (1 - words[6:13]).sum()
    assert row["expected_errors"] == pytest.approx(before["expected_errors"] - in_passage, abs=0.1)
    assert before["confidence"] < row["confidence"] <= words[13:].min() + 0.1


def test_departures_count_no_more_once_they_are_checked(write):
    class Departing(Fast):
        departures_ = pd.DataFrame(
            [
                ("log", 7, 1, "wine", "overruled"),
                ("log", 13, 0, "it blew so hard", "left out"),
                ("log", 16, 2, "so", "overruled"),
            ],
            columns=["task", "position", "length", "typed", "reason"],
        )

    fitted = Departing(as_typed=True).fit(answers(*[f"{FIRST} {SECOND} {THIRD}"] * 5))
    table = fitted.tasks_.assign(overruled=3, expected_errors=4.0)
    partly = read_corrections(write(rows(FIRST, (SECOND, TYPED), THIRD).to_csv(index=False)))
    row = corrected(table, partly, fitted=fitted).iloc[0]
    assert (row["overruled"], row["expected_errors"] < 0.5) == (2, True)
    assert corrected(table, pd.Series({"log": "All."}))["overruled"].tolist() == [0]


def test_a_partly_checked_text_judges_no_worker(cli, write, tmp_path):
    export = write(answers(*[f"{FIRST} {SECOND}"] * 2).to_csv(index=False))
    fixed = write(rows(FIRST, (SECOND, TYPED)).to_csv(index=False), "fixed.csv")
    assert cli("merge", export, "--corrections", fixed, "--workers", tmp_path / "workers.csv")[0] == 0
    workers = pd.read_csv(tmp_path / "workers.csv")
    assert (workers["accuracy"].isna().all(), set(workers["reliability"])) == (True, {1})


def test_timed_words_are_sure_only_where_they_were_checked(cli, write, tmp_path):
    systems = [
        write("".join(f"log 1 {at} 1 {word}\n" for at, word in enumerate(text.split())), f"{name}.ctm")
        for name, text in (("a", "we sail at dawn"), ("b", "we sell at dawn"))
    ]
    fixed = write(rows("we sail", ("at dawn", "at noon")).to_csv(index=False))
    assert cli("merge", *systems, "--corrections", fixed, "-o", tmp_path / "out.ctm")[0] == 0
    _, disputed, _, checked = (line.split()[4:] for line in (tmp_path / "out.ctm").read_text().splitlines())
    assert (float(disputed[1]) < 0.9, checked) == (True, ["noon", "1.000"])


def test_a_text_that_has_mostly_changed_brings_a_warning(merged, caplog):
    assert TYPED in merged(rows(FIRST, (SECOND, TYPED), THIRD), "Buy some cheap watches now")["text"]
    assert "have mostly changed" in caplog.text


@pytest.mark.parametrize("ending", [".csv", ".tsv", ".xlsx"])
def test_a_spreadsheet_may_sort_retype_and_edit_the_rows(tmp_path, ending):
    table = rows(FIRST, (SECOND, TYPED), THIRD)[::-1].assign(
        checked=[False, True, False], corrections_version=2.0
    )
    table.loc[2, "text"] = "Land at last."
    table.loc[3] = ["note", "Whole.", "", True, "", float("nan")]
    table, path = table[table.columns[::-1]].rename(columns=str.title), tmp_path / f"saved{ending}"
    if ending == ".xlsx":
        table.to_excel(path, index=False)
    else:
        table.to_csv(path, index=False, sep=";" if ending == ".csv" else "\t", encoding="utf-8-sig")
    export = pd.DataFrame({"task": ["log", "note"], "text": [f"{FIRST} {SECOND} {THIRD}", "Hole."]})
    result = crowdtext.merge(export, corrections=path)
    assert result[["text", "corrected"]].to_numpy().tolist() == [
        [f"{FIRST} {TYPED} Land at last.", False],
        ["Whole.", True],
    ]


def test_without_a_version_every_text_is_whole_whatever_the_other_columns(cli, write):
    fixed = write("task,text,version,passage,checked\nlog,Mine.,7,1 of 2,no\n", "fixed.csv")
    output = cli("merge", write(answers(FIRST).to_csv(index=False)), "--corrections", fixed)[1]
    row = pd.read_csv(io.StringIO(output)).iloc[0]
    assert row[["text", "confidence", "corrected"]].tolist() == ["Mine.", 1, True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "1,go,,yes,,3\n", "line 2: corrections_version is '3'"),
        (HEADER + "1,go,2 of 2,yes,no,2\n", "1 row.s. for 2 passages"),
        (HEADER + "1,go,1 of 2,yes,no,2\n1,so,1 of 2,yes,no,2\n", "line 3: task '1' already has another"),
        (HEADER + "1,go,1 of 1,yes,no,2\n1,so,,yes,,2\n", "already has another"),
        (HEADER + "1,go,first,yes,no,2\n", "line 2: passage is 'first'"),
        (HEADER + "1,go,1 of 1,maybe,no,2\n", "line 2: checked is 'maybe'"),
        ("task,text,passage,checked,merged\n1,go,1 of 2,yes,no\n", "lacks the column corrections_version"),
        ("task,text,corrections_version\n1,go,2\n", "lacks the column passage"),
    ],
)
def test_unclear_passages_are_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        read_corrections(write(content))

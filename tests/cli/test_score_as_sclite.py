"""The expected counts are those that `sclite -D` of SCTK 2.4.10 printed."""

import random
import re
import shutil
import subprocess

import pytest

from crowdtext.evaluation import sclite

needs_sclite = pytest.mark.skipif(not shutil.which("sctk"), reason="needs NIST's sctk")
STM = """\
call 1 ann 1 3 <o,f0,female> we { can not / can't } stay
call 1 gap 3 5 IGNORE_TIME_SEGMENT_IN_SCORING
call 1 bob 5 7 (uh) go on
call 1 inter_segment_gap 7 8
call 1 ann 9 10 now
"""


@pytest.fixture
def counts(cli):
    def counts(*arguments, metric="pooled-wer"):
        return tuple(int(line.split()[-1]) for line in cli("score", metric, *arguments)[1].splitlines()[:4])

    return counts


def ctm(words, name="call 1"):
    return "".join(f"{name} {start:.2f} 0.20 {word}\n" for start, word in words)


@pytest.mark.parametrize(
    ("truth", "text", "expected"),
    [
        ("we { can not / can't } stay { uh / @ } long", "we can't stay long", (0, 0, 0, 4)),
        ("a {uh/@} b", "a x b", (0, 0, 1, 2)),
        ("a { b/c { d / f } / e } c", "a c d c", (0, 0, 0, 4)),
        ("a (uh) b", "a b", (0, 0, 0, 3)),
        ("a (uh) b", "a x b", (1, 0, 0, 3)),
        ("d d e e c b", "e c b a e a a", (0, 3, 4, 6)),  # One error more than the fewest.
        ("d c a", "a e d", (3, 0, 0, 3)),
        ("{ a b c / a }", "a b", (0, 1, 0, 3)),
        ("{ a / a b c }", "a b", (0, 0, 1, 1)),
        ("{ @ / c e }", "c", (0, 1, 0, 2)),
        ("b d { @ / @ } c", "c a e", (0, 2, 2, 3)),  # Rounding settles this tie.
        ("b c { a b / { (c) b / @ / b } (e) / @ } { a / @ / @ }", "b c a c e c c", (0, 0, 4, 3)),  # And this.
        ("e (d)", "b", (1, 0, 0, 2)),
        ("(d) e c", "a d", (0, 2, 1, 3)),
    ],
)
@pytest.mark.parametrize("shortcut", [100, -1])
def test_worked_examples(counts, write, monkeypatch, shortcut, truth, text, expected):
    monkeypatch.setattr(sclite, "_MOST_WORDS", shortcut)
    assert (
        counts(write(f"{truth} (s_1)", "ref.trn"), write(f"{text} (s_1)", "hyp.trn"), "--sclite") == expected
    )


def test_one_alternation_makes_the_file_nists_and_a_table_stays_as_typed(counts, write):
    hyp = write("e c b a e a a (s_1)\ngo (s_2)", "hyp.trn")
    assert counts(write("d d e e c b (s_1)\n{ no / go } (s_2)", "ref.trn"), hyp) == (0, 3, 4, 7)
    assert sum(counts(write("d d e e c b (s_1)\ngo (s_2)", "plain.trn"), hyp)[:3]) == 6
    assert counts(write("task,text\ns_2,{ no / go }\n"), hyp) == (0, 1, 0, 2)


def test_words_are_scored_in_the_segment_of_their_time(counts, write):
    words = [(0.2, "we"), (2, "can't"), (3.1, "stay"), (4, "music"), (6, "go"), (7.2, "on"), (11, "now")]
    assert counts(write(STM, "ref.stm"), write(ctm(words), "hyp.ctm")) == (0, 2, 1, 7)


def test_without_times_an_ignored_segment_takes_up_any_words(counts, write, caplog):
    files = write(STM, "ref.stm"), write("We can't stay. Buy our soap! Go in now.", "hyp.txt")
    assert counts(*files) == (1, 0, 0, 7)
    assert "hyp.txt: lacks times for its words" in caplog.text


def test_cer_counts_against_the_alternatives_that_fit(counts, write):
    files = write("we { can not / can't } stay (s_1)", "ref.trn"), write("we can't say (s_1)", "hyp.trn")
    assert counts(*files, metric="cer") == (0, 1, 0, len("we can't stay"))


def test_times_count_only_if_every_system_has_them(cli, write):
    gold = write("call 1 ann 0 1 we stay\ncall 1 ann 1 2 long\n", "ref.stm")
    late = write(ctm([(0.5, "we"), (1.1, "stay"), (1.5, "long")]), "late.ctm")
    assert cli("score", "wer", gold, late)[1] == "WER 66.67\n"
    rows = cli("score", "wer", gold, late, write("we stay long", "merged.txt"))[1].splitlines()[1:3]
    assert [row.split()[1] for row in rows] == ["0.00", "0.00"]


def marked_up(rng, most=8, depth=0):
    def part():
        if depth < 2 and rng.random() < 0.2:
            ways = [
                "@" if rng.random() < 0.3 else marked_up(rng, 2, depth + 1) for _ in range(rng.randint(2, 3))
            ]
            return "{ " + " / ".join(ways) + " }"
        return rng.choice(["{}"] * 9 + ["({})"]).format(rng.choice("abcde"))

    return " ".join(part() for _ in range(rng.randint(1, most)))


def by_sclite(gold, predictions):
    command = ["sctk", "sclite", "-r", gold, gold.suffix[1:], "-h", predictions, predictions.suffix[1:], "-D"]
    ids = ["-i", "spu_id"] * (gold.suffix == ".trn")
    output = subprocess.check_output([*command, *ids, "-o", "pralign", "stdout"], text=True)
    rows = [map(int, row) for row in re.findall(r"#I\) (\d+) (\d+) (\d+) (\d+)", output)]
    right, substitutions, deletions, insertions = map(sum, zip(*rows, strict=True))
    return substitutions, deletions, insertions, right + substitutions + deletions


@needs_sclite
@pytest.mark.parametrize("seed", range(3))
def test_random_trn_files(counts, write, seed):
    rng = random.Random(seed)
    gold = write("".join(f"{marked_up(rng)} (s_{at})\n" for at in range(300)), "ref.trn")
    texts = (" ".join(rng.choices("abcde", k=rng.randrange(10))) for _ in range(300))
    predictions = write("".join(f"{text} (s_{at})\n" for at, text in enumerate(texts)), "hyp.trn")
    assert counts(gold, predictions) == by_sclite(gold, predictions)


@needs_sclite
@pytest.mark.parametrize("seed", range(3))
def test_random_stm_files_with_gaps_overlaps_and_words_on_the_edges(counts, write, seed):
    rng, segments, words = random.Random(seed), [], []
    for name in ("one A", "one B", "two A"):
        for start in sorted(rng.sample(range(1500), 60)):
            text = rng.choice([marked_up(rng)] * 8 + ["", "IGNORE_TIME_SEGMENT_IN_SCORING"])
            segments.append(
                f"{name} ann {start / 10} {(start + rng.randint(1, 40)) / 10} <o,f0,male> {text}\n"
            )
        words.append(
            ctm([(at / 10, rng.choice("abcde")) for at in sorted(rng.sample(range(1600), 300))], name)
        )
    gold, predictions = write("".join(segments), "ref.stm"), write("".join(words), "hyp.ctm")
    assert counts(gold, predictions) == by_sclite(gold, predictions)

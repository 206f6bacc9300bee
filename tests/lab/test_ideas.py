import pandas as pd
import pytest
import torch
from torch import nn
from torch.optim.optimizer import register_optimizer_step_pre_hook

from crowdtext import InputError
from crowdtext.emphasis.paper.own_layer import OwnLayer
from crowdtext.lab.ideas import compare_layer, compare_merger, layers, load_benchmark, mergers
from crowdtext.lab.project import project_root
from crowdtext.lab.records import published_record, read_record

FIGURES = project_root() / "figures"
outside = [1.0]


class Leaning(nn.Module):
    def __init__(self, labels, seed):
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(labels.shape[1], 3))

    def forward(self, logits):
        return logits[:, None] + outside[0] * self.bias


@pytest.fixture
def small(tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_RUNS", str(tmp_path))
    settings = layers._settings(True) | {"encoder": tiny_bert, "max_epochs": 1, "seeds": [1]}
    monkeypatch.setattr(layers, "_settings", lambda _: settings)
    monkeypatch.setattr("crowdtext.runtime.cache.code_running_in", lambda _: "the same")


def test_the_identity_repeats_its_rival_and_only_a_new_idea_trains(small):
    first = compare_layer(lambda labels, seed: torch.eye(3), sample=True)
    assert first.table["gain"]["Synthetic sample", "Crowd, sigma 0"] == 0
    assert "verdict" not in first.table
    assert first.records["sentence"].str.fullmatch(r"[SQ]_\d+").all()
    steps = []
    with register_optimizer_step_pre_hook(lambda *_: steps.append(1)):
        compare_layer(lambda labels, seed: torch.eye(3).tolist(), sample=True)
        assert not steps
        swapped = compare_layer(lambda labels, seed: -torch.eye(3), sample=True)
        assert len(steps) == 3
        compare_layer(Leaning, sample=True)
        assert len(steps) == 6
    assert not swapped.records.equals(first.records)


def test_a_modules_key_changes_with_data_that_it_reads_from_outside():
    labels = torch.tensor([[0, 1], [2, 2]])
    first, again = (OwnLayer(Leaning(labels, 0), labels, 3).key for _ in range(2))
    outside[0] += 1
    assert first == again != OwnLayer(Leaning(labels, 0), labels, 3).key


@pytest.mark.parametrize(
    ("idea", "options", "message"),
    [
        (lambda labels, seed: torch.eye(2), {}, r"the shape \(2, 2\).*\(9, 3, 3\)"),
        (lambda labels, seed: None, {}, "returned nothing"),
        (lambda labels, seed: torch.eye(3) / 0, {}, "no finite gradient"),
        (lambda labels: torch.eye(3), {}, "function of labels and seed"),
        (nn.Linear(3, 3), {}, r"Return \(words, annotators, tags\)"),
        ("nowhere.py:start", {}, "nowhere.py: is missing"),
        ("torch:nothing", {}, "has no attribute"),
        (Leaning, {"seeds": [20], "sample": False}, "from 0 to 19"),
        (Leaning, {"seeds": 3}, "give a list"),
    ],
)
def test_a_faulty_layer_is_refused_before_any_training(idea, options, message):
    with pytest.raises(InputError, match=message):
        compare_layer(idea, **{"sample": True} | options)


def test_recorded_runs_as_an_idea_give_the_published_differences():
    noisy = read_record(published_record(layers.ABLATION, "matches"))
    noisy = noisy.query("variant == 'As published' and sigma == 0.7681").assign(method="Mine")
    table = layers.layer_table(noisy).loc["SemEval dev"]
    for rival, notebook, claim in [
        ("Crowd, sigma 0", layers.ABLATION, "Sigma 1 - kappa beats sigma 0"),
        ("Majority", layers.TRAINING, "Sigma 1 - kappa beats the majority"),
    ]:
        published = pd.read_csv(FIGURES / notebook / "claims.csv", index_col=0).loc[claim]
        assert table.loc[rival, "gain":].tolist() == published["difference":].tolist()
    assert table["seeds"][["Mine", "Majority"]].tolist() == [20, 5]


def test_recorded_texts_as_an_idea_are_paired_by_id_in_any_order():
    rows = read_record(published_record("05_bart_aggregation", "tasks")).query("run == 'Final model'")
    table = mergers.merger_table(rows[::-1].assign(data="VLDB", method="Mine")).loc["VLDB"]
    published = pd.read_csv(FIGURES / "05_bart_aggregation/claims.csv", index_col=0)
    assert (
        table.loc["ROVER", "gain":].tolist()
        == published.loc["The final model beats ROVER", "difference":].tolist()
    )
    assert table.loc["BART-base", "gain":"high"].tolist() == [0, 0, 0]
    assert table["AWAcc"].notna().all()


def test_a_function_a_class_a_name_and_a_file_score_alike(tmp_path):
    from crowdkit.aggregation import ROVER

    code = "from crowdtext.aggregation import Rover\nmerge = lambda answers: Rover().fit_predict(answers)"
    (tmp_path / "idea.py").write_text(code)
    mergers.Rover().fit_predict(load_benchmark(sample=True).answers).rename("text").to_csv(
        tmp_path / "texts.csv"
    )
    for idea in (ROVER, f"{tmp_path}/idea.py:merge", tmp_path / "texts.csv"):
        assert compare_merger(idea, sample=True).table["gain"]["Synthetic sample", "ROVER"] == 0


def test_a_missing_text_scores_zero_with_a_warning_and_the_table_is_saved(tmp_path, caplog):
    result = compare_merger(
        load_benchmark(sample=True).test[3:].rename(index=int), name="a_b & c", sample=True
    )
    assert result.table["AWAcc"].iloc[0] == 66.67
    assert "no text for 3 of the 9 test tasks" in caplog.text
    assert r"a\_b \& c & 66.67 & 33.33 &  &" in result.to_latex()
    result.to_csv(tmp_path / "table.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "table.csv", index_col=[0, 1]), result.table)


@pytest.mark.parametrize(
    ("idea", "message"),
    [
        (lambda answers: "one text", "gives a str"),
        (lambda answers: answers, "several texts for task"),
        (lambda answers: answers.groupby("task")["text"].agg(list), "gives a list for a task"),
        ({"other": "text"}, "no text for any test task.*in the synthetic sample"),
        ("idea.py", "as idea.py:name"),
        ("crowdkit.aggregation:TextRASA", r"'encoder'.*give TextRASA\(\.\.\.\)"),
    ],
)
def test_a_faulty_merger_is_named(idea, message):
    with pytest.raises(InputError, match=message):
        compare_merger(idea, sample=True)


schedule = {"after": 100}


class Late(Leaning):
    """Nothing that sets two of these apart shows in the first steps."""

    def __init__(self, labels, after=100, squash=lambda logits: logits):
        super().__init__(labels, 0)
        self._after, self.squash, self.calls = after, squash, 0

    def forward(self, logits):
        self.calls += 1
        return super().forward(
            self.squash(logits) if self.calls > self._after + schedule["after"] else logits
        )


def test_a_modules_key_holds_what_acts_only_later_in_training(monkeypatch):
    labels = torch.tensor([[0, 1], [2, 2]])

    def key(**options):
        return OwnLayer(Late(labels, **options), labels, 3).key

    assert key(squash=lambda x: 2 * x) == key(squash=lambda x: 2 * x)
    keys = [key(), key(after=200), key(squash=lambda x: 2 * x), key(squash=lambda x: 3 * x)]
    for after in (torch.tensor(200), torch.tensor(300)):
        monkeypatch.setitem(schedule, "after", after)
        keys.append(key())
    assert key() == keys[-1]
    assert len(set(keys)) == len(keys)

import numpy as np
import pandas as pd
import pytest
from crowdkit.aggregation import ROVER

from crowdtext import InputError
from crowdtext.aggregation import Fast, Hrrasa, Majority, RandomChoice, Rover, normalise
from crowdtext.aggregation.hrrasa import _MendedHRRASA


def answers(**texts_by_task):
    return pd.DataFrame(
        {"task": task, "text": text} for task, texts in texts_by_task.items() for text in texts
    )


@pytest.mark.parametrize("method", [Rover, Hrrasa, Majority, RandomChoice])
def test_interface_and_awkward_tasks(method):
    data = answers(three=["Yes.", "yes", "YES"], one=["null"], empty=["", None, "?"], two=["red", "blue"])
    before, aggregator = data.copy(), method()
    assert aggregator.fit(data) is aggregator
    texts, confidences = aggregator.texts_, aggregator.confidences_
    assert (texts.name, texts.index.name) == ("agg_text", "task")
    assert list(texts.index) == ["empty", "one", "three", "two"]
    assert texts.drop("two").tolist() == ["", "null", "yes"]
    assert texts["two"] in ("red", "blue")
    assert confidences.tolist() == pytest.approx([0, 1 / 2, 3 / 4, 1 / 3])
    pd.testing.assert_frame_equal(data, before)


def test_rover_is_crowd_kits(split):
    data = split.train.answers.assign(text=lambda table: table["text"].map(normalise))
    assert (
        Rover().fit_predict(split.train.answers).to_dict()
        == ROVER(str.split, " ".join).fit_predict(data).to_dict()
    )


def test_rover_repairs_chinese_by_character():
    assert Rover().fit_predict(answers(t=["今天不好", "明天很好", "今天很早"]))["t"] == "今天很好"


def test_hrrasa_trusts_the_careful_worker_over_the_spammer(split):
    skills = Hrrasa().fit(split.report.answers).skills_
    assert skills.index.name == "worker"
    assert skills["simulated-0"] > skills["simulated-9"]


def test_hrrasas_mended_step_is_a_weighted_mean():
    vectors = [np.array([1.0, 0]), np.array([0, 1.0]), np.array([2.0, 2])]
    data = pd.DataFrame({"task": ["a", "a", "b"], "worker": [0, 1, 0], "embedding": vectors})
    weights = data[["task", "worker"]].assign(weight=[3.0, 1, 5]).set_index(["task", "worker"])
    assert np.stack(_MendedHRRASA._aggregate_embeddings(data, weights)).tolist() == [[0.75, 0.25], [2, 2]]


def test_hrrasa_refuses_an_answer_that_its_encoder_would_cut():
    with pytest.raises(InputError, match="602 tokens"):
        Hrrasa().fit(answers(t=["word " * 600, "word"]))


def test_a_worker_has_one_vote(caplog):
    data = answers(t=["spam", "spam", "spam", "ham", "ham"]).assign(worker=["a", "a", "a", "b", "c"])
    assert Majority().fit_predict(data)["t"] == "ham"
    assert "Left out 2" in caplog.text


def test_random_choice_follows_its_seed(split):
    first, again, other = (RandomChoice(seed).fit_predict(split.train.answers).tolist() for seed in (0, 0, 1))
    assert first == again != other


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="lack the column 'text'"):
        Majority().fit(pd.DataFrame({"task": [1], "output": ["a"]}))


def test_rover_with_crowd_kits_arguments_is_crowd_kits(split):
    for arguments in ((str.split, " ".join), (list, "".join)):
        data = split.select.answers
        assert Rover(*arguments).fit_predict(data).to_dict() == ROVER(*arguments).fit_predict(data).to_dict()


def test_a_repr_shows_what_was_given():
    assert repr(Fast()) == "Fast()"
    assert repr(RandomChoice(3, keep_case=True)) == "RandomChoice(seed=3, keep_case=True)"


@pytest.mark.parametrize(
    ("method", "name"),
    [
        (Rover, "texts_"),
        (Hrrasa, "skills_"),
        *((Fast, each) for each in ("confidences_", "words_", "skills_", "tasks_")),
    ],
)
def test_a_result_before_fit_is_a_clear_error(method, name):
    assert not hasattr(method(), name)
    with pytest.raises(InputError, match=rf"{method.__name__}\(\) has no {name} yet. Call fit"):
        getattr(method(), name)

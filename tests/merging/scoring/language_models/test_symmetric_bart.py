import pytest
import torch
from peft import LoraConfig, inject_adapter_in_model, set_peft_model_state_dict
from transformers import AutoTokenizer, BartForConditionalGeneration

from crowdtext.aggregation.best import MODELS, WEIGHTS
from crowdtext.merging.scoring.language_models.question import Question
from crowdtext.merging.scoring.language_models.symmetric_bart import SymmetricBart
from crowdtext.merging.training.adapter import AdapterRecipe, Contest, Exercise, adapt
from crowdtext.merging.weights import load_model

QUESTIONS = [
    Question({"a cat": 0.25, "the cat sat": 0.75}, ["the cat", "the cat sat\n", "a cat\n", "", "the cat"]),
    Question({"": 0.5, "is </s> it": 0.5}, ["it is\n", "is </s> it\n"]),
]


def adapted(tiny_bart, lessons, cache, start=None, **settings):
    recipe = AdapterRecipe(model=str(tiny_bart), batch_size=2, learning_rate=0.03).but(**settings)
    return adapt(SymmetricBart, recipe, lessons, cache, False, start)


@pytest.fixture(scope="module")
def taught(tiny_bart, tmp_path_factory):
    lesson = [Exercise(Question({"a cat": 1.0}, ["a big dog\n"]))]
    return adapted(tiny_bart, [lesson] * 160, tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def plain_score(tiny_bart, taught):
    """One text at a time, with peft running the adapter, and each answer there once for each quarter."""
    tokenizer = AutoTokenizer.from_pretrained(tiny_bart, split_special_tokens=True)
    model = BartForConditionalGeneration.from_pretrained(tiny_bart)
    inject_adapter_in_model(LoraConfig(r=8, lora_alpha=8, target_modules=SymmetricBart.adapted_layers), model)
    set_peft_model_state_dict(model, {name: torch.tensor(each) for name, each in taught.adapter.items()})

    def tokens(text):
        return torch.tensor([tokenizer(f" {text}".rstrip())["input_ids"]])

    def score(answers, text):
        copies = [each for each, share in answers.items() for _ in range(int(4 * share))]
        states = torch.cat([model.get_encoder()(tokens(each))[0] for each in copies], dim=1)
        labels = tokens(text)[:, : None if text.endswith("\n") else -1]
        return -labels.shape[1] * model(encoder_outputs=(states,), labels=labels).loss.item()

    return score


@pytest.mark.usefixtures("_device")
@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-4), (True, 0.03)])
def test_trees_score_as_each_text_does_alone(tiny_bart, taught, plain_score, bfloat16, tolerance):
    found = SymmetricBart(str(tiny_bart), taught.adapter, bfloat16).scores(QUESTIONS)
    for question, scores in zip(QUESTIONS, found, strict=True):
        expected = [plain_score(question.answers, text) for text in question.texts]
        assert scores == pytest.approx(expected, rel=tolerance)


def test_a_tree_may_have_more_tokens_than_the_model_has_positions(tiny_bart, taught, plain_score):
    model, texts = SymmetricBart(str(tiny_bart), taught.adapter), [f"{n} and so on" for n in range(120)]
    assert sum(map(len, texts)) > 1.2 * model.model.config.max_position_embeddings
    (scores,) = model.scores([Question({"a cat": 1.0}, texts)])
    assert scores[-1] == pytest.approx(plain_score({"a cat": 1.0}, texts[-1]), rel=1e-4)


@pytest.mark.usefixtures("_device")
def test_a_contest_teaches_its_winner_and_is_scored_before_it_is_learnt(tiny_bart, taught, tmp_path):
    question = Question({"a cat": 0.5, "a hat": 0.5}, ["", "a cat\n", "a hat\n"])

    def margin(adapter):
        (scores,) = SymmetricBart(str(tiny_bart), adapter).scores([question])
        return scores[1] - scores[2]

    for is_cat in (True, False):
        lesson = [Exercise(question, (Contest([1, 2], [0, 0], [is_cat, not is_cat]),))]
        run = adapted(tiny_bart, [lesson] * 20, tmp_path, taught, truth_weight=0)
        assert (margin(run.adapter) > margin(taught.adapter)) == is_cat
        before = [cat - hat for ((_, cat, hat),) in run.unseen_scores]
        assert before.count(pytest.approx(margin(taught.adapter), abs=2e-3)) >= 2
        assert max(before) > min(before)


@pytest.mark.usefixtures("_device")
def test_the_shipped_adapter_writes_the_next_word_from_the_answers():
    model = SymmetricBart(MODELS["BART"], load_model(WEIGHTS)["BART"])
    answers = {"the ferry was unpunctual": 0.7, "the fairy was unpunctual": 0.3}
    before = ["the", "the ferry was", "the ferry was unpunctual", ""]
    assert model.next_words([Question(answers, [each]) for each in before]) == [
        "ferry",
        "unpunctual",
        "",
        "the",
    ]

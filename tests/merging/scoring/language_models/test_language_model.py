import pytest
import torch
from peft import LoraConfig, inject_adapter_in_model, set_peft_model_state_dict
from transformers import AutoTokenizer, LlamaForCausalLM

from crowdtext.merging.scoring.language_models.language_model import LanguageModel
from crowdtext.merging.scoring.language_models.question import Question
from crowdtext.merging.training.adapter import AdapterRecipe, adapt
from crowdtext.merging.training.lessons import text_lessons

TEXTS = [
    "the cat",
    "the cat sat\n",
    "the cut sat",
    "a",
    "the cat",
    *(f"{n} is </s> or {n}" for n in range(60)),
]


def adapted(tiny_llama, cache, bfloat16=False):
    recipe = AdapterRecipe(model=str(tiny_llama), batch_size=2, learning_rate=0.02)
    return adapt(LanguageModel, recipe, text_lessons(["the cat sat"] * 60), cache, bfloat16).adapter


@pytest.fixture(scope="module")
def adapter(tiny_llama, tmp_path_factory):
    return adapted(tiny_llama, tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def plain_score(tiny_llama, adapter):
    """One text at a time on the CPU, with peft running the adapter."""
    tokenizer, model = AutoTokenizer.from_pretrained(tiny_llama), LlamaForCausalLM.from_pretrained(tiny_llama)
    inject_adapter_in_model(LoraConfig(r=8, lora_alpha=8, target_modules=LanguageModel.adapted_layers), model)
    set_peft_model_state_dict(model, {name: torch.tensor(array) for name, array in adapter.items()})

    def score(text):
        tokens = torch.tensor([tokenizer(f"\n {text}")["input_ids"]])
        return -(tokens.shape[1] - 1) * model(tokens, labels=tokens).loss.item()

    return score


@pytest.mark.usefixtures("_device")
@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-4), (True, 0.03)])
def test_shared_prefixes_score_as_each_text_does_alone(tiny_llama, adapter, plain_score, bfloat16, tolerance):
    model, expected = LanguageModel(str(tiny_llama), adapter, bfloat16), list(map(plain_score, TEXTS))
    questions = [Question({}, TEXTS[:3]), Question({}, TEXTS[3:])]
    for scores in (model.scores(questions), model.totals(questions)):
        assert [len(each) for each in scores] == [3, len(TEXTS) - 3]
        assert [*scores[0].tolist(), *scores[1].tolist()] == pytest.approx(expected, rel=tolerance)


def test_an_empty_text_is_certain(tiny_llama):
    assert LanguageModel(str(tiny_llama), {}).score([""]).tolist() == [0]


@pytest.mark.usefixtures("_device")
@pytest.mark.parametrize("bfloat16", [False, True])
def test_the_adapter_learns_its_sentences(tiny_llama, tmp_path, bfloat16):
    before, after = (
        LanguageModel(str(tiny_llama), each).score(["the cat sat\n"])[0]
        for each in ({}, adapted(tiny_llama, tmp_path, bfloat16))
    )
    assert after > before / 2

import pytest
import torch
from peft import LoraConfig, inject_adapter_in_model, set_peft_model_state_dict
from scipy.special import logsumexp
from transformers import AutoTokenizer, LlamaForCausalLM

from crowdtext.merging.scoring.language_models.language_model import LanguageModel
from crowdtext.merging.training.adapter import ADAPTED_LAYERS, AdapterRecipe, adapt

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
    return adapt(recipe, ["The cat sat."] * 60, cache, bfloat16)[0]


@pytest.fixture(scope="module")
def adapter(tiny_llama, tmp_path_factory):
    return adapted(tiny_llama, tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def plain_score(tiny_llama, adapter):
    """One text at a time on the CPU, with peft running the adapter."""
    tokenizer, model = AutoTokenizer.from_pretrained(tiny_llama), LlamaForCausalLM.from_pretrained(tiny_llama)
    inject_adapter_in_model(LoraConfig(r=8, lora_alpha=8, target_modules=ADAPTED_LAYERS), model)
    set_peft_model_state_dict(model, {name: torch.tensor(array) for name, array in adapter.items()})

    def score(text):
        tokens = torch.tensor([tokenizer(f"\n {text}")["input_ids"]])
        return -(tokens.shape[1] - 1) * model(tokens, labels=tokens).loss.item()

    return score


@pytest.fixture
def _device(device, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_DEVICE", device)


@pytest.mark.usefixtures("_device")
@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-4), (True, 0.03)])
def test_shared_prefixes_score_as_each_text_does_alone(tiny_llama, adapter, plain_score, bfloat16, tolerance):
    scores, lengths = LanguageModel(str(tiny_llama), adapter, bfloat16).score(TEXTS).T
    assert lengths.tolist() == [len(text) + 1 for text in TEXTS]
    assert scores == pytest.approx(list(map(plain_score, TEXTS)), rel=tolerance)


@pytest.mark.usefixtures("_device")
def test_next_words_share_out_the_probability_of_their_first_token(tiny_llama, adapter, plain_score):
    # Here every word's first token is its space.
    found = dict(LanguageModel(str(tiny_llama), adapter).next_words(["the cat", "the"]))
    for index, text in enumerate(["the cat", "the"]):
        assert logsumexp(found[index]) == pytest.approx(plain_score(text + " ") - plain_score(text), abs=1e-3)


def test_an_empty_text_is_certain(tiny_llama):
    assert LanguageModel(str(tiny_llama), {}).score([""]).tolist() == [[0, 0]]


@pytest.mark.usefixtures("_device")
@pytest.mark.parametrize("bfloat16", [False, True])
def test_the_adapter_learns_its_sentences(tiny_llama, tmp_path, bfloat16):
    before, after = (
        LanguageModel(str(tiny_llama), each).score(["the cat sat\n"])[0, 0]
        for each in ({}, adapted(tiny_llama, tmp_path, bfloat16))
    )
    assert after > before / 2

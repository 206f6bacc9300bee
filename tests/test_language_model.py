import pytest
import torch
from conftest import needs_gpu
from peft import LoraConfig, inject_adapter_in_model, set_peft_model_state_dict
from scipy.special import logsumexp
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from crowdtext.aggregation.voting.adapter import ADAPTED_LAYERS, AdapterRecipe, adapt
from crowdtext.aggregation.voting.language_model import LanguageModel

TEXTS = [
    "the cat",
    "the cat sat\n",
    "the cut sat",
    "a",
    "the cat",
    *(f"{n} is </s> or {n}" for n in range(60)),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A small random model that reads bytes."""
    folder, alphabet = tmp_path_factory.mktemp("llama"), sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({byte: number for number, byte in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    LlamaForCausalLM(LlamaConfig(vocab_size=256, initializer_range=0.3, **sizes)).save_pretrained(folder)
    return folder


def adapted(folder, cache, bfloat16=False):
    recipe = AdapterRecipe(model=str(folder), batch_size=2, learning_rate=0.02)
    return adapt(recipe, ["The cat sat."] * 60, cache, bfloat16)[0]


@pytest.fixture(scope="module")
def adapter(folder, tmp_path_factory):
    return adapted(folder, tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def plain_score(folder, adapter):
    """One text at a time on the CPU, with peft running the adapter."""
    tokenizer, model = AutoTokenizer.from_pretrained(folder), LlamaForCausalLM.from_pretrained(folder)
    inject_adapter_in_model(LoraConfig(r=8, lora_alpha=8, target_modules=ADAPTED_LAYERS), model)
    set_peft_model_state_dict(model, {name: torch.tensor(array) for name, array in adapter.items()})

    def score(text):
        tokens = torch.tensor([tokenizer(f"\n {text}")["input_ids"]])
        return -(tokens.shape[1] - 1) * model(tokens, labels=tokens).loss.item()

    return score


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def _device(request, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_DEVICE", request.param)


@pytest.mark.usefixtures("_device")
@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-4), (True, 0.03)])
def test_shared_prefixes_score_as_each_text_does_alone(folder, adapter, plain_score, bfloat16, tolerance):
    scores, lengths = LanguageModel(str(folder), adapter, bfloat16).score(TEXTS).T
    assert lengths.tolist() == [len(text) + 1 for text in TEXTS]
    assert scores == pytest.approx(list(map(plain_score, TEXTS)), rel=tolerance)


@pytest.mark.usefixtures("_device")
def test_next_words_share_out_the_probability_of_their_first_token(folder, adapter, plain_score):
    # Here every word's first token is its space.
    found = dict(LanguageModel(str(folder), adapter).next_words(["the cat", "the"]))
    for index, text in enumerate(["the cat", "the"]):
        assert logsumexp(found[index]) == pytest.approx(plain_score(text + " ") - plain_score(text), abs=1e-3)


def test_an_empty_text_is_certain(folder):
    assert LanguageModel(str(folder), {}).score([""]).tolist() == [[0, 0]]


@pytest.mark.usefixtures("_device")
@pytest.mark.parametrize("bfloat16", [False, True])
def test_the_adapter_learns_its_sentences(folder, tmp_path, bfloat16):
    before, after = (
        LanguageModel(str(folder), each).score(["the cat sat\n"])[0, 0]
        for each in ({}, adapted(folder, tmp_path, bfloat16))
    )
    assert after > before / 2


def test_a_stopped_adapter_resumes_to_the_same_weights(folder, adapter, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("crowdtext.aggregation.voting.adapter.save_tensors", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            adapted(folder, tmp_path)
    assert list(tmp_path.glob("*/checkpoint.safetensors"))
    for name, array in adapted(folder, tmp_path).items():
        assert array == pytest.approx(adapter[name], abs=1e-3)

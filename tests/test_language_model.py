import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from crowdtext.aggregation.voting.language_model import PROMPT, LanguageModel
from crowdtext.cache import Step

TEXTS = [
    "the cat",
    "the cat sat\n",
    "the cut sat",
    "a",
    "the cat",
    *(f"{n} is </s> or {n}" for n in range(60)),
]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no CUDA device")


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


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_shared_prefixes_score_as_each_text_does_alone_on_the_cpu(folder, device, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_DEVICE", device)
    tokenizer, model = AutoTokenizer.from_pretrained(folder), LlamaForCausalLM.from_pretrained(folder)
    for text, (score, length) in zip(TEXTS, LanguageModel(str(folder)).score(TEXTS), strict=True):
        tokens = torch.tensor([tokenizer(PROMPT + text)["input_ids"]])
        labels = tokens.masked_fill(torch.arange(tokens.shape[1]) < len(PROMPT), -100)
        assert length == len(text)
        assert score == pytest.approx(-length * model(tokens, labels=labels).loss.item(), abs=2e-3)


def test_kept_scores_need_no_model(folder, tmp_path):
    step = Step(tmp_path, "scores", {})
    first = LanguageModel(str(folder), step).score(TEXTS)
    assert LanguageModel(str(tmp_path), step).score(TEXTS[::-1]).tolist() == first[::-1].tolist()

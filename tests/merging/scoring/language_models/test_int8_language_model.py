import numpy as np
import pytest
import torch
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

from crowdtext.aggregation import read_texts
from crowdtext.aggregation.best import MODELS, WEIGHTS
from crowdtext.merging.scoring.language_models.int8_language_model import Int8LanguageModel
from crowdtext.merging.scoring.language_models.language_model import LanguageModel, language_model_in
from crowdtext.merging.weights import load_model
from crowdtext.sample import FOLDER

TEXTS = ["", "a", "the cat", "the cat sat\n", "the cut sat", "x" * 500, *(f"{n} or {n}" for n in range(60))]


@pytest.fixture(scope="module")
def models(tiny_llama, tmp_path_factory):
    """In 8 bits and in 32: a random model with SmolLM2's shared heads and tied embeddings, and an adapter."""
    folder, rng = tmp_path_factory.mktemp("smol"), np.random.default_rng(0)
    AutoTokenizer.from_pretrained(tiny_llama).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = LlamaConfig(
        vocab_size=256, num_key_value_heads=2, tie_word_embeddings=True, initializer_range=0.15, **sizes
    )
    LlamaForCausalLM(config).bfloat16().save_pretrained(folder)
    shapes = {"A": (2, 160), "B": (64, 2)}
    adapter = {
        f"model.layers.1.mlp.down_proj.lora_{name}.weight": rng.normal(0, 0.3, shape)
        for name, shape in shapes.items()
    }
    return Int8LanguageModel(str(folder), adapter), LanguageModel(str(folder), adapter)


def test_eight_bits_score_as_torch_does(models):
    small, plain = (each.score(TEXTS) for each in models)
    assert small == pytest.approx(plain, rel=0.01, abs=0.1)


def test_a_score_does_not_depend_on_the_other_texts(models):
    assert models[0].score(TEXTS[3:4])[0] == pytest.approx(models[0].score(TEXTS)[3], abs=0.02)


def test_the_real_models_attention_sink_spoils_no_score():
    """With its first token in 8 bits too, a sentence's score is off by over a nat."""
    texts, adapter = list(read_texts(FOLDER / "sentences.csv"))[:12], load_model(WEIGHTS)["small model"]
    small, plain = (language_model_in(each, MODELS["small model"], adapter) for each in ("auto", "float32"))
    assert 0 < np.std(small.score(texts) - plain.score(texts)) < 0.7

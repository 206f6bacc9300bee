"""Tiny random models with real tokenizers, so that the code paths run in moments."""

import pytest
import torch
import transformers
from hypothesis import settings
from tokenizers import Tokenizer, models, pre_tokenizers

from crowdtext.aggregation.protocol import load_split
from crowdtext.cli import main
from crowdtext.emphasis import read_semeval
from crowdtext.emphasis.paper.features import Corpus
from crowdtext.sample import FOLDER, sample_for

settings.register_profile("quick", max_examples=100, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no CUDA device")


@pytest.fixture(autouse=True)
def _on_the_cpu(monkeypatch):
    monkeypatch.setenv("CROWDTEXT_DEVICE", "cpu")


@pytest.fixture(autouse=True, scope="session")
def _with_a_cache_of_their_own(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CROWDTEXT_CACHE", str(tmp_path_factory.mktemp("heard")))
        yield


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def device(request):
    return request.param


@pytest.fixture
def _device(device, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_DEVICE", device)


def save_tiny(factory, name, model_class, **sizes):
    folder = factory.mktemp("tiny")
    torch.manual_seed(0)
    model_class.from_config(transformers.AutoConfig.from_pretrained(name, **sizes)).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    return save_tiny(tmp_path_factory, "google-bert/bert-base-cased", transformers.AutoModel, **sizes)


@pytest.fixture(scope="session")
def tiny_bart(tmp_path_factory):
    sizes = {"d_model": 16}
    for side in ("encoder", "decoder"):
        sizes |= {f"{side}_layers": 2, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 16}
    return save_tiny(tmp_path_factory, "facebook/bart-base", transformers.AutoModelForSeq2SeqLM, **sizes)


@pytest.fixture(scope="session")
def tiny_t5(tmp_path_factory):
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 2, "num_decoder_layers": 1, "num_heads": 2}
    return save_tiny(tmp_path_factory, "google-t5/t5-small", transformers.AutoModelForSeq2SeqLM, **sizes)


@pytest.fixture(scope="session")
def tiny_llama(tmp_path_factory):
    """A small random model that reads bytes."""
    folder, alphabet = tmp_path_factory.mktemp("llama"), sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({byte: number for number, byte in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    transformers.LlamaForCausalLM(
        transformers.LlamaConfig(vocab_size=256, initializer_range=0.3, **sizes)
    ).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def corpora(tiny_bert, tmp_path_factory):
    cache = tmp_path_factory.mktemp("features")
    files = [FOLDER / f"emphasis_{name}.tsv" for name in ("train", "dev")]
    return [Corpus.encode(read_semeval(file), tiny_bert, "max", cache) for file in files]


@pytest.fixture(scope="session")
def split():
    return load_split("compact", sample_for)


@pytest.fixture
def write(tmp_path):
    def write(content, name="input.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def cli(capsys):
    """Runs the command line, and returns its exit status, standard output and standard error."""
    return lambda *arguments: (main([str(argument) for argument in arguments]), *capsys.readouterr())

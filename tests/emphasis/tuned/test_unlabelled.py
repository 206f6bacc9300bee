import pytest
import torch
from transformers import AutoModelForCausalLM

from crowdtext.emphasis import read_semeval
from crowdtext.emphasis.tuned import unlabelled
from crowdtext.emphasis.tuned.unlabelled import new_words, tokens_of, written_lines
from crowdtext.formats.spans.semeval import sentences_of
from crowdtext.runtime.models.pretrained import load_pretrained
from crowdtext.sample import FOLDER


def test_every_line_goes_on_from_its_own_start_as_others_leave_the_batch(device, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_DEVICE", device)
    monkeypatch.setattr(unlabelled, "LIKELIEST_TOKENS", 2)
    tokenizer, model = load_pretrained(AutoModelForCausalLM, unlabelled.WRITER)
    prompt = "Slogans:\n- Fresh bread every morning\n- Come and see the harbour lights\n-"
    torch.manual_seed(0)
    lines = list(unlabelled._next_lines(tokenizer, model, prompt, 6))
    assert len({len(line.split()) for line in lines}) > 1
    first = len(tokenizer.encode(prompt))
    for line in lines:
        tokens = torch.tensor([tokenizer.encode(f"{prompt} {line}")], device=device)
        likeliest = model(tokens).logits[0, first - 1 : -1].topk(2).indices
        assert (likeliest == tokens[0, first:, None]).any(1).all()


@pytest.mark.parametrize("bfloat16", [False, True])
def test_more_lines_keep_the_earlier_ones(bfloat16, tmp_path, monkeypatch):
    monkeypatch.setattr(unlabelled, "LINES_A_STEP", 2)
    train = read_semeval(FOLDER / "emphasis_train.tsv")
    (few, before), (more, after) = (written_lines(train, count, tmp_path, 1, bfloat16) for count in (2, 3))
    assert 0 < len(few) < len(more) <= 3
    assert (more[: len(few)], after[0].record) == (few, before[0].record)


def test_known_sentences_are_dropped_however_they_are_typed():
    lines = ["DON’T stop me now!", "Two words", "We can't wait", "we can’t wait.", "Bread, fresh daily"]
    words = new_words(map(tokens_of, lines), known=[["Do", "n't", "stop", "me", "now"]])
    assert sentences_of(words) == [["We", "ca", "n't", "wait"], ["Bread", ",", "fresh", "daily"]]

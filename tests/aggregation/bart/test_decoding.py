import math
from zlib import crc32

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from crowdtext.aggregation import Bart
from crowdtext.aggregation.bart.aggregator import save_bart
from crowdtext.aggregation.bart.decoding import Decoder
from crowdtext.aggregation.bart.orders import distant_orders, join_answers
from crowdtext.aggregation.bart.seq2seq import Seq2Seq
from crowdtext.aggregation.base import winner
from crowdtext.runtime.cache import Step
from tools.bench import plain

ANSWERS = {"same": ["red boat"] * 3, "mixed": ["the fairy", "a ferry left", "ferry"], "one": ["dawn"]}


@pytest.fixture(scope="module")
def bart():
    return Seq2Seq("facebook/bart-base")


@pytest.mark.parametrize(("sharpness", "search"), [(1.0, "any"), (0.6, "3")])
def test_the_shortcuts_give_the_texts_of_plain_beam_search_and_a_full_vote(
    bart, sharpness, search, device, request
):
    # Pretrained BART is sure that it should copy. Flatter logits make it need its beams.
    request.addfinalizer(bart.model.lm_head.register_forward_hook(lambda *call: call[-1] * sharpness).remove)
    request.addfinalizer(bart.model.cpu)
    expected = {task: plain.merge(bart, texts, beams=3, orders=3) for task, texts in ANSWERS.items()}
    bart.model.to(device)
    decoder = Decoder(bart)
    assert decoder.merge(ANSWERS, beams=3, orders=3) == expected
    assert search in {width for outputs in decoder._memo.values() for width in outputs}


def test_a_search_that_ends_below_its_floor_is_run_again_without_one(tiny_bart, monkeypatch):
    monkeypatch.setattr("crowdtext.aggregation.bart.decoding.ROOM_FOR_ROUNDING", 0.01)
    seq2seq = Seq2Seq(tiny_bart)
    assert Decoder(seq2seq).decode(["a b"], beams=2) == plain.generate(seq2seq, ["a b"], beams=2)


def test_a_model_that_diverged_writes_nothing(tiny_bart):
    seq2seq = Seq2Seq(tiny_bart)
    seq2seq.model.final_logits_bias.fill_(math.nan)
    assert Decoder(seq2seq).decode(["a b"], beams=2) == [""]


def test_mixed_precision_copies_as_float32_does(bart, device, monkeypatch):
    texts = ["the red boat left at dawn", "she read the letter twice before dinner"]
    expected = Decoder(bart).decode(texts, beams=2)
    monkeypatch.setenv("CROWDTEXT_DEVICE", device)
    assert Decoder(Seq2Seq("facebook/bart-base", bfloat16=True)).decode(texts, beams=2) == expected == texts


@given(st.lists(st.sampled_from("abcd"), min_size=1, max_size=7), st.integers(1, 20), st.integers(1, 3))
def test_a_vote_cut_short_has_the_winner_of_the_full_one(bart, answers, orders, kinds):
    def output(text):
        return str(crc32(text.encode()) % kinds)

    decoder, asked = Decoder(bart), []
    decoder.decode = lambda inputs, _: asked.extend(inputs) or list(map(output, inputs))
    votes = [output(join_answers(answers, order)) for order in distant_orders(len(answers), orders)]
    assert decoder.merge({"task": answers}, 5, orders) == {"task": winner(votes)}
    assert len(asked) == len(set(asked)) <= (orders if kinds > 1 else orders // 2 + 1)


def test_padding_does_not_change_the_loss(tiny_bart):
    seq2seq = Seq2Seq(tiny_bart)
    sources, targets = seq2seq.tokenise(["a", "a b c d e"]), seq2seq.tokenise(["x y z", "x"])
    alone = sum(
        seq2seq.loss([source], [target]).item() * len(target)
        for source, target in zip(sources, targets, strict=True)
    )
    assert math.isclose(seq2seq.loss(sources, targets).item() * sum(map(len, targets)), alone, rel_tol=1e-5)


@pytest.mark.parametrize(("name", "first_scored"), [("facebook/bart-base", 1), ("google-t5/t5-small", 0)])
@torch.no_grad()
def test_only_a_forced_start_token_is_left_out_of_the_loss(name, first_scored):
    seq2seq = Seq2Seq(name, learn_start_token=False)
    sources, targets = seq2seq.tokenise(["a ferry | the fairy"]), seq2seq.tokenise(["the ferry"])
    labels = torch.tensor(targets)
    logits = seq2seq.model(torch.tensor(sources), labels=labels).logits
    by_token = torch.nn.functional.cross_entropy(logits[0], labels[0], reduction="none")[first_scored:]
    assert seq2seq.loss(sources, targets).item() == pytest.approx(by_token.mean().item(), rel=1e-5)
    assert seq2seq.scored_tokens(targets) == len(by_token)


def test_control_tokens_in_a_text_stay_text(bart):
    inner = bart.tokenise(["a </s> <mask>"])[0][1:-1]
    assert not set(inner) & set(bart.tokenizer.all_special_ids)


def test_the_checkpoints_rules_for_summaries_are_dropped(bart):
    assert not bart.model.generation_config.no_repeat_ngram_size


def test_decoded_texts_are_kept_for_the_next_run(tiny_bart, tmp_path, monkeypatch):
    seq2seq = Seq2Seq(tiny_bart)
    first = Decoder(seq2seq, Step(tmp_path, "decoding", {}, code="same")).merge(ANSWERS, 2, 2)
    monkeypatch.setattr(Decoder, "_search", None)
    assert Decoder(seq2seq, Step(tmp_path, "decoding", {}, code="same")).merge(ANSWERS, 2, 2) == first


def test_a_saved_model_gives_the_same_texts_through_the_command_line(bart, tmp_path, write, cli):
    folder = tmp_path / "model"
    save_bart(bart, folder, beams=2, orders=2)
    assert {path.suffix for path in folder.iterdir()} == {".json", ".safetensors"}
    expected = Decoder(bart).merge({"1": ["red boat", "read boat"]}, 2, 2)["1"]
    status, output, _ = cli(
        "aggregate", write("task,text\n1,Red boat.\n1,read boat\n2,\n"), "--model", folder
    )
    assert "boat" in expected
    assert (status, [row.split(",")[:2] for row in output.splitlines()[1:]]) == (
        0,
        [["1", expected], ["2", ""]],
    )
    assert Bart(folder)._seq2seq.tokenise(["a </s>"]) == bart.tokenise(["a </s>"])

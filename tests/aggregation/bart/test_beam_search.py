"""Against transformers' own search, on random models with so few tokens that texts end at every length."""

from functools import partial

import pytest
import torch
from transformers import AutoModelForSeq2SeqLM, BartConfig, T5Config

from crowdtext.aggregation.bart.beam_search import Beam, Search, run

BART = {"vocab_size": 12, "d_model": 16, "init_std": 0.35, "forced_eos_token_id": None}
for side in ("encoder", "decoder"):
    BART |= {f"{side}_layers": 1, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 16}
T5 = {"vocab_size": 12, "d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "decoder_start_token_id": 0}


def starting_once(start, written, scores):
    if start is None or written.shape[1] == 1:
        return scores
    return scores.index_fill(1, torch.tensor(start), -torch.inf)


@pytest.mark.parametrize("width", [1, 5])
@torch.no_grad()
def test_a_model_that_would_repeat_its_start_token_writes_its_text(width):
    torch.manual_seed(0)
    model = AutoModelForSeq2SeqLM.from_config(BartConfig(**BART)).eval()
    model.lm_head.register_forward_hook(
        lambda *call: call[-1] + 50 * torch.eye(12)[0] + 25 * torch.eye(12)[7]
    )
    source, search = torch.tensor([[3, 4]]), Search(width, limit=4, end=2)
    assert model.generate(source, num_beams=width, max_new_tokens=4)[0, 1:].tolist() == [0, 0, 0, 0]
    run(model, list(model.get_encoder()(source)[0]), [search])
    assert search.tokens == (0, 7, 7, 7)


@pytest.mark.parametrize("width", [1, 2, 5])
@pytest.mark.parametrize(
    ("config", "first_token"), [(BartConfig(**BART), None), (BartConfig(**BART), 0), (T5Config(**T5), None)]
)
@torch.no_grad()
def test_a_batch_gives_what_generate_gives_each_input_alone(config, first_token, width, device):
    lengths = set()
    for seed in range(3):
        torch.manual_seed(seed)
        model = AutoModelForSeq2SeqLM.from_config(config).double().eval()
        model.generation_config.forced_bos_token_id = first_token
        towards_the_end = torch.eye(12)[config.eos_token_id] * (1 + seed)
        model.lm_head.register_forward_hook(lambda *call, push=towards_the_end: call[-1] + push.to(call[-1]))
        tokens, sizes, limits = torch.randint(3, 12, (6, 6)), torch.randint(1, 7, (6,)), [3, 5, 7, 9, 9, 12]
        start = model.generation_config.bos_token_id
        rules = {"num_beams": width, "logits_processor": [partial(starting_once, start)]}
        expected = [
            model.generate(row[None, :size], max_new_tokens=limit, **rules)[0, 1:].tolist()
            for row, size, limit in zip(tokens, sizes, limits, strict=True)
        ]
        encoder = model.to(device).get_encoder()
        states = [encoder(row[None, :size].to(device))[0][0] for row, size in zip(tokens, sizes, strict=True)]
        greedy, wide = ([Search(each, limit, config.eos_token_id) for limit in limits] for each in (1, width))
        run(model, states, greedy)
        run(model, states, wide)
        assert [list(each.tokens) for each in wide] == expected
        pruned = [Search(width, each.limit, each.end, floor=1.01 * each.mean) for each in greedy]
        run(model, states, pruned)
        for first, second, best in zip(greedy, pruned, wide, strict=True):
            assert not first.is_proved or first.tokens == best.tokens
            assert second.mean <= second.floor if best.mean <= second.floor else second.tokens == best.tokens
        lengths |= set(map(len, expected))
    assert len(lengths) > 1


@pytest.mark.parametrize(("first_step", "proved"), [([0.9, 0.05], True), ([0.6, 0.39], False)])
def test_greedy_is_proved_best_only_when_no_branch_could_catch_up(first_step, proved):
    # The mean is log(0.9) / 2 against log(0.05) / 6, or log(0.6) / 2 against log(0.39) / 6.
    greedy, (best, second) = Search(width=1, limit=6, end=0), torch.tensor(first_step).log().tolist()
    greedy.advance([Beam(best, (1,)), Beam(second, (2,))])
    greedy.advance([Beam(best, (1, 0))])
    assert (greedy.tokens, greedy.running, greedy.is_proved) == ((1, 0), [], proved)

import json
import math

import pytest
import torch
import transformers
from conftest import save_tiny

from crowdtext import InputError
from crowdtext.emphasis import EmphasisModel, match, read_semeval
from crowdtext.emphasis.model import TunedModel
from crowdtext.emphasis.tuned.losses import ranking_loss, tag_shares, teacher_loss
from crowdtext.emphasis.tuned.tagger import Design, Tagger
from crowdtext.emphasis.tuned.tuning import Tuning, tune
from crowdtext.emphasis.tuned.word_features import word_features
from crowdtext.runtime.models.checkpoint import history_of
from crowdtext.sample import FOLDER

SENTENCES = [["Do", "n't", "ever", "stop", "unlearning", "!"], ["GO"], ["Summer", "sale", "</s>"]]
WORDS = read_semeval(FOLDER / "emphasis_train.tsv")
SIZES = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 16}


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    encoder = save_tiny(tmp_path_factory, "FacebookAI/roberta-base", transformers.AutoModel, **SIZES)
    return Design(encoder=encoder, rank=2, word_features=True)


@pytest.fixture(scope="module")
def modern_bert(tmp_path_factory):
    kinds = ["full_attention", "sliding_attention"] * 2
    name = "answerdotai/ModernBERT-base"
    return Design(
        encoder=save_tiny(tmp_path_factory, name, transformers.AutoModel, layer_types=kinds, **SIZES)
    )


def trained_looking(design):
    torch.manual_seed(0)
    tagger = Tagger(design)
    for weight in tagger.parameters():
        if weight.requires_grad:
            weight.data = torch.randn_like(weight).half().float() / 2
    return tagger


@pytest.mark.parametrize("family", ["roberta", "modern_bert"])
@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-4), (True, 0.03)])
def test_each_device_and_precision_gives_the_cpus_scores(
    family, device, bfloat16, tolerance, request, monkeypatch, tmp_path
):
    design = request.getfixturevalue(family)
    plain = trained_looking(design)
    plain.save(tmp_path / "adapter")
    monkeypatch.setenv("CROWDTEXT_DEVICE", device)
    tagger = Tagger.load(design, tmp_path / "adapter", bfloat16)
    for lower in ((), tagger.lower_states(SENTENCES)):
        assert tagger.scores(SENTENCES, lower) == pytest.approx(plain.scores(SENTENCES), abs=tolerance)


def test_a_paragraph_is_scored_sentence_by_sentence_and_a_short_text_whole(roberta):
    model, sentence = TunedModel(trained_looking(roberta)), ["Never", "stop", "learning", "."]
    alone = model.predict([sentence]).tolist()
    assert model.predict([sentence * 17]) == pytest.approx(alone * 17, abs=1e-5)
    assert model.predict([sentence * 16]) != pytest.approx(alone * 16, abs=1e-3)


@pytest.mark.parametrize("family", ["roberta", "modern_bert"])
def test_cached_states_and_batches_give_the_plain_scores(family, request):
    tagger = trained_looking(request.getfixturevalue(family))
    alone = [score for sentence in SENTENCES for score in tagger.scores([sentence])]
    assert tagger.scores(SENTENCES, tagger.lower_states(SENTENCES)) == pytest.approx(alone, abs=1e-5)
    assert tagger.scores(SENTENCES) == pytest.approx(alone, abs=1e-5)


def test_words_get_the_pieces_of_ordinary_text(roberta):
    splitter = Tagger(roberta).splitter
    pieces = splitter.pieces(["It", "'s", "now", ",", "or", "never", "!"])
    assert splitter.inputs([pieces])["input_ids"][0].tolist() == splitter.tokenizer.encode(
        " It's now, or never!"
    )


def test_only_the_upper_layers_are_tuned(roberta):
    names = [name for name, weight in Tagger(roberta).encoder.named_parameters() if weight.requires_grad]
    assert {name.split(".")[2] for name in names} == {"2", "3"}


def test_a_saved_model_gives_the_same_scores_and_can_be_saved_again(roberta, tmp_path, cli):
    tagger = trained_looking(roberta)
    TunedModel(tagger).save(tmp_path / "first")
    EmphasisModel.load(tmp_path / "first").save(tmp_path / "second")
    scores = EmphasisModel.load(tmp_path / "second", "float32").predict(SENTENCES)
    assert scores == pytest.approx(tagger.scores(SENTENCES), abs=1e-4)
    status, output, _ = cli("emphasize", "go " * 1200, "--model", tmp_path / "second", "--format", "json")
    assert (status, len(json.loads(output)[0]["words"])) == (0, 1200)


@pytest.mark.parametrize("change", [{"rank": 3}, {"tuned_share": 0.25}, {"word_features": False}])
def test_an_adapter_of_another_design_is_refused(roberta, tmp_path, change):
    TunedModel(Tagger(roberta)).save(tmp_path)
    Tagger(roberta.but(**change)).save(tmp_path / "adapter.safetensors")
    with pytest.raises(InputError, match="damaged"):
        EmphasisModel.load(tmp_path)


def test_the_losses_on_worked_examples():
    assert tag_shares(torch.tensor([[0, 1, 2, 2]])).tolist() == [[0.25, 0.25, 0.5]]
    logits = torch.tensor([[0.5, 0.25, 0.25], [0.25, 0.25, 0.5]]).log()  # Odds of emphasis: 3, and 1.
    expected = -math.log(0.75) - math.log(0.5)
    assert teacher_loss(logits, torch.tensor([1.0, 0.3])).item() == pytest.approx(expected)
    assert ranking_loss(logits, torch.tensor([0.9, 0.4])).item() == pytest.approx(-0.5 * math.log(0.75))


def test_the_ranking_loss_ignores_the_order_below_the_top_four():
    emphasis, logits = torch.tensor([0.9, 0.9, 0.9, 0.9, 0.4, 0.0]), torch.zeros(6, 3)
    logits[:4, 0], logits[5, 0] = 30, 3
    assert ranking_loss(logits, emphasis) < 1e-6


def test_capitals_stand_out_only_among_lower_case():
    assert word_features(["big", "SALE"])[1, :2].tolist() == [1, 0.5]
    assert word_features(["BIG", "SALE"])[1, :2].tolist() == [1, 0]


@pytest.mark.parametrize("labels", ["majority", "soft", "crowd", "annotators", "teacher"])
def test_every_kind_of_label_is_learnt(roberta, tmp_path, labels, device, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_DEVICE", device)
    is_long = WORDS["word"].str.len() > 4
    words = WORDS.assign(tags=is_long.map({True: "B|I|B", False: "O|O|O"}), emphasis=1.0 * is_long)
    # The teacher disagrees with the tags, so that learning from the wrong one shows.
    wanted = words.assign(emphasis=1.0 * ~is_long) if labels == "teacher" else words
    settings = Tuning(labels=labels, epochs=3, learning_rate=0.05, batch_size=4, bfloat16=labels == "soft")
    run = tune(roberta, settings, words.assign(teacher=wanted["emphasis"]), wanted, tmp_path)
    best = history_of(run.step)["select_match"].max()
    assert match(wanted, run.scores(wanted)) == pytest.approx(best, abs=0.01)
    assert best > 0.9

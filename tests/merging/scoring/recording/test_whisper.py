"""Our decoding and scoring against those of transformers, with the smallest real Whisper."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from crowdtext.merging.scoring.recording.sound import RATE, windows
from crowdtext.merging.scoring.recording.whisper import scoring as module
from crowdtext.merging.scoring.recording.whisper.scoring import Whisper
from crowdtext.sample import FOLDER

TINY = "openai/whisper-tiny"
SAMPLES = next(windows(FOLDER / "audio/6.ogg"))
ORDINARY = json.loads(Path(__file__).with_name("ordinary_speech.json").read_bytes())


@pytest.fixture(scope="module")
def heard():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CROWDTEXT_DEVICE", "cpu")
        whisper = Whisper(TINY, "float32")
    sound = whisper.encode(SAMPLES)
    return whisper, sound, whisper.transcribe(sound)


def plain_log_probabilities(whisper, sound, transcript, text):
    tokens = torch.tensor([whisper._tokens(transcript.prompt, text)])
    logits = whisper._model(encoder_outputs=(sound.states,), decoder_input_ids=tokens).logits
    return logits[0, :-1].log_softmax(-1)[range(tokens.shape[1] - 1), tokens[0, 1:]]


def test_the_text_is_that_of_generate(heard):
    whisper, sound, transcript = heard
    spectrum = whisper._extractor(SAMPLES, sampling_rate=RATE, return_tensors="pt").input_features
    generated = whisper._tokenizer.decode(whisper._model.generate(spectrum)[0], skip_special_tokens=True)
    assert transcript.text == generated.strip() == "We could hear the bells from the hill."
    plain = plain_log_probabilities(whisper, sound, transcript, transcript.text)
    assert transcript.log_probabilities == pytest.approx(plain[3:-1].tolist(), abs=1e-3)
    assert transcript.ends[:3] == [2, 8, 13]


@pytest.mark.parametrize("tokens_in_a_pass", [12, 512])
def test_gains_in_one_row_are_those_of_whole_texts(heard, monkeypatch, tokens_in_a_pass):
    whisper, sound, transcript = heard
    monkeypatch.setattr(module, "TOKENS_AFTER_A_CHANGE", 100)
    monkeypatch.setattr(module, "TOKENS_IN_A_PASS", tokens_in_a_pass)
    edits = [
        ("We", "And we"),
        ("hear", "here"),
        ("the bells ", ""),
        ("hill.", "hill top."),
        ("the", "the the"),
    ]
    variants = [transcript.text, "", "<|endoftext|>", *(transcript.text.replace(*edit) for edit in edits)]
    plain = [plain_log_probabilities(whisper, sound, transcript, text).sum().item() for text in variants]
    assert whisper.gains(sound, transcript, variants) == pytest.approx(np.array(plain) - plain[0], abs=1e-2)


def test_the_hardwares_own_precision_agrees(heard, device, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_DEVICE", device)
    plain, plain_sound, transcript = heard
    whisper, variants = Whisper(TINY), [transcript.text.replace("bells", word) for word in ("bell", "dogs")]
    sound = whisper.encode(SAMPLES)
    assert whisper.transcribe(sound).text == transcript.text
    expected = plain.gains(plain_sound, transcript, variants)
    assert whisper.gains(sound, transcript, variants) == pytest.approx(expected, abs=0.6)


@pytest.mark.parametrize("loudness", [0, 1e-3])
def test_nothing_is_heard_in_silence(heard, loudness):
    whisper = heard[0]
    hiss = np.random.default_rng(0).normal(0, loudness, 5 * RATE).astype(np.float32)
    assert whisper.transcribe(whisper.encode(hiss)).text == ""


def test_what_is_as_likely_after_silence_is_dropped(heard, monkeypatch):
    """As for the largest models, whose probability of no speech is always 0."""
    whisper, hum = heard[0], np.float32(0.01 * np.sin(np.arange(3 * RATE) / 50))
    monkeypatch.setattr(module, "MOST_NO_SPEECH", 1)
    sound = whisper.encode(hum, is_english=True)
    assert whisper.transcribe(sound).text == ""
    monkeypatch.setattr(module, "LEAST_GAIN_OVER_SILENCE", -np.inf)
    assert whisper.transcribe(sound).text


def test_likely_words_outweigh_the_probability_of_no_speech(heard, monkeypatch):
    whisper, sound, transcript = heard
    monkeypatch.setattr(module, "MOST_NO_SPEECH", 0)
    monkeypatch.setattr(module, "LEAST_GAIN_OVER_SILENCE", -np.inf)
    assert whisper.transcribe(sound).text == transcript.text
    hiss = np.random.default_rng(0).normal(0, 0.1, 5 * RATE).astype(np.float32)
    assert whisper.transcribe(whisper.encode(hiss, is_english=True)).text == ""


@pytest.mark.parametrize("language", ORDINARY)
def test_a_loop_is_told_from_ordinary_speech_in_any_script(language):
    text = ORDINARY[language]
    assert not module._is_loop(text)
    assert module._is_loop(text[:12] * 8)
    assert module._is_loop(text[:40] + text[40:50] * 30)


@pytest.fixture(scope="module", params=[False, True], ids=["float32", "bfloat16"])
def int8(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "wants_bfloat16", lambda precision: request.param)
        patch.setenv("CROWDTEXT_DEVICE", "cpu")
        patch.setattr(module, "LEAST_INT8_WIDTH", 0)
        return Whisper(TINY)


@pytest.mark.parametrize(("is_english", "repeats"), [(False, 1), (True, 15)])
def test_a_whole_window_in_8_bits_has_the_plain_states(heard, int8, is_english, repeats):
    samples = np.tile(SAMPLES, repeats)[: 30 * RATE]
    plain, ours = (each.encode(samples, is_english).states.float() for each in (heard[0], int8))
    assert 0 < (ours - plain).norm() < 0.1 * plain.norm()


def test_an_english_clip_is_heard_as_well_with_shared_padding(heard, int8):
    plain, plain_sound, transcript = heard
    sound = int8.encode(SAMPLES, is_english=True)
    assert torch.equal(sound.states[:, 500:], int8.encode(SAMPLES[:RATE], is_english=True).states[:, 500:])
    assert int8.transcribe(sound).text == transcript.text
    variants = [transcript.text.replace("bells", word) for word in ("bell", "dogs")]
    expected = plain.gains(plain_sound, transcript, variants)
    assert int8.gains(sound, transcript, variants) == pytest.approx(expected, abs=1.5)

"""Our decoding and scoring against those of transformers, with the smallest real Whisper."""

import numpy as np
import pytest
import torch

from crowdtext.aggregation.listening import whisper as module
from crowdtext.aggregation.listening.sound import RATE, windows
from crowdtext.aggregation.listening.whisper import Whisper
from crowdtext.sample import FOLDER

TINY = "openai/whisper-tiny"
SAMPLES = next(windows(FOLDER / "audio/6.ogg"))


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

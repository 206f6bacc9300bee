"""What Whisper (Radford and others, 2023) hears in one window, and how well other texts fit that sound."""

import zlib
from collections.abc import Iterator
from functools import cached_property
from os.path import commonprefix
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import (
    DynamicCache,
    EncoderDecoderCache,
    WhisperFeatureExtractor,
    WhisperForConditionalGeneration,
)

from crowdtext.merging.scoring.recording.sound import RATE, Samples
from crowdtext.merging.scoring.recording.whisper.int8_encoder import Int8Encoder
from crowdtext.runtime.models.devices import use_faster_attention, wants_bfloat16
from crowdtext.runtime.models.pretrained import load_pretrained

# Whisper invents text on silence and noise, and may go round in a loop. These limits are its authors'.
MOST_NO_SPEECH, LEAST_MEAN_LOG_PROBABILITY, MOST_COMPRESSION = 0.6, -1.0, 2.4
FIRST_IDEOGRAPH = "\u3400"  # Alphabets and kana come before it, and Hangul's syllables after.
SILENT_PEAK = 1e-4
# The largest models never report a lack of speech. But what they invent is as likely after mere silence.
LEAST_GAIN_OVER_SILENCE = 1.0
TOKENS_IN_A_SECOND = 20  # Enough for the scripts that take a token a byte.
TOKENS_AFTER_A_CHANGE = 3
TOKENS_IN_A_PASS = 512
LEAST_INT8_WIDTH = 1024  # That of whisper-medium. Two cores hear the narrower ones in real time as they are.


class Transcript(NamedTuple):
    """The `prompt` names the language. Each token of the text has an end, in characters."""

    text: str
    prompt: list[int]
    ends: list[int]
    log_probabilities: list[float]


NOTHING = Transcript("", [], [], [])


class Encoded(NamedTuple):
    """A window's `states`, and their attention `keys` once the decoder has made them.

    Those keys cost as much as decoding a sentence, so every pass shares them. `generate` can't.
    """

    samples: Samples
    states: torch.Tensor
    keys: DynamicCache
    is_english: bool

    def new_memory(self) -> EncoderDecoderCache:
        return EncoderDecoderCache(DynamicCache(), self.keys)


class _Branch(NamedTuple):
    """A variant's `tokens`, which stand in place of the transcript's from `start` to `stop`."""

    start: int
    stop: int
    tokens: list[int]


class Whisper:
    def __init__(self, name: str, precision: str = "auto") -> None:
        """With "auto" `precision`, a CPU runs a wide model's encoder in 8 bits."""
        self._tokenizer, self._model = _opened(name)
        self._extractor = WhisperFeatureExtractor(self._model.config.num_mel_bins)
        encoder, self._int8 = self._model.get_encoder(), None
        if (
            precision == "auto"
            and encoder.device.type == "cpu"
            and encoder.config.d_model >= LEAST_INT8_WIDTH
        ):
            # A file's pages count as memory while any of its weights is held, so these are opened apart.
            encoder.layers = torch.nn.ModuleList()
            self._int8 = Int8Encoder(_opened(name)[1].get_encoder().layers, encoder, self._spectrum)
        self._model.to(torch.bfloat16 if wants_bfloat16(precision) else torch.float32)
        use_faster_attention(self._model, self._model.dtype == torch.bfloat16)
        self._config = self._model.generation_config
        self._most_tokens: int = self._model.config.max_target_positions

    def encode(self, samples: Samples, is_english: bool = False) -> Encoded:
        """Unless the speech is known to be English, Whisper detects its language."""
        if self._int8:
            states = self._int8(samples, is_english)
        else:
            states = self._model.get_encoder()(self._spectrum(samples))[0]
        return Encoded(samples, states, DynamicCache(), is_english)

    def transcribe(self, sound: Encoded) -> Transcript:
        """By greedy decoding."""
        if np.abs(sound.samples).max() < SILENT_PEAK:
            return NOTHING
        config, memory = self._config, sound.new_memory()
        prompt = [config.decoder_start_token_id]
        first = self._next(sound, memory, prompt)[0]
        no_speech = first[config.no_timestamps_token_id - 1].exp()
        if config.is_multilingual:
            languages = [config.lang_to_id["<|en|>"]] if sound.is_english else [*config.lang_to_id.values()]
            prompt += [languages[int(first[languages].argmax())], config.task_to_id["transcribe"]]
        prompt += [config.no_timestamps_token_id]

        written = self._greedy(sound, memory, prompt[1:])
        text = self._tokenizer.decode(written, clean_up_tokenization_spaces=False).strip()
        tokens = self._tokens(prompt, text)
        if not text or _is_loop(text) or len(tokens) > self._most_tokens:
            return NOTHING
        own, unheard = (
            self._predict(each, tokens, [])[range(len(tokens) - 1), tokens[1:]][len(prompt) - 1 :]
            for each in (sound, self._silence)
        )
        is_unspoken = no_speech > MOST_NO_SPEECH and own.mean() < LEAST_MEAN_LOG_PROBABILITY
        if is_unspoken or own.sum() - unheard.sum() < LEAST_GAIN_OVER_SILENCE:
            return NOTHING
        spans = self._tokenizer(" " + text, add_special_tokens=False, return_offsets_mapping=True)
        return Transcript(text, prompt, [end - 1 for _, end in spans["offset_mapping"]], own[:-1].tolist())

    def gains(self, sound: Encoded, transcript: Transcript, variants: list[str]) -> list[float]:
        """Each variant's log probability less the transcript's, up to a few tokens after they last differ."""
        trunk = self._tokens(transcript.prompt, transcript.text)
        branches = [self._branch(trunk, self._tokens(transcript.prompt, text)) for text in variants]
        gains = []
        for own in _in_passes(branches):
            predicted, row = self._predict(sound, trunk, own), len(trunk)
            along_trunk = predicted[range(len(trunk) - 1), trunk[1:]]
            for start, stop, tokens in own:
                rows = [start - 1, *range(row, row + len(tokens) - 1)]
                gains.append(float(predicted[rows, tokens].sum() - along_trunk[start - 1 : stop - 1].sum()))
                row += len(tokens) - 1
        return gains

    @cached_property
    def _silence(self) -> Encoded:
        return self.encode(np.zeros(RATE, np.float32), is_english=True)

    def _spectrum(self, samples: Samples) -> torch.Tensor:
        spectrum = self._extractor(samples, sampling_rate=RATE, return_tensors="pt").input_features
        return torch.as_tensor(spectrum).to(self._model.device, self._model.dtype)

    def _greedy(self, sound: Encoded, memory: EncoderDecoderCache, unread: list[int]) -> list[int]:
        config, end = self._config, self._config.eos_token_id
        written: list[int] = []
        for _ in range(min(TOKENS_IN_A_SECOND * (1 + len(sound.samples) // RATE), self._most_tokens - 8)):
            predicted = self._next(sound, memory, unread)[-1, : end + 1]  # Control tokens follow the end.
            barred = [*(config.suppress_tokens or []), *(config.begin_suppress_tokens or []) * (not written)]
            predicted[[token for token in barred if token <= end]] = -torch.inf
            if (unread := [int(predicted.argmax())]) == [end]:
                break
            written += unread
        return written

    def _next(
        self,
        sound: Encoded,
        memory: EncoderDecoderCache,
        tokens: list[int],
        mask: Any = None,
        places: Any = None,
    ) -> torch.Tensor:
        """The next token's log probabilities after each of these."""
        ids = torch.tensor([tokens], device=sound.states.device)
        # By position, because transformers is renaming the fourth argument.
        states = self._model.get_decoder()(
            ids, mask, sound.states, memory, position_ids=places, use_cache=True
        )
        logits: torch.Tensor = self._model.get_output_embeddings()(states[0][0])
        return logits.float().log_softmax(-1)

    def _tokens(self, prompt: list[int], text: str) -> list[int]:
        own = self._tokenizer(" " + text, add_special_tokens=False, verbose=False)["input_ids"]
        return [*prompt, *own, self._config.eos_token_id]

    def _branch(self, trunk: list[int], variant: list[int]) -> _Branch:
        start = _shared(trunk[:-1], variant[:-1])
        unread = max(_shared(trunk[start:][::-1], variant[start:][::-1]) - TOKENS_AFTER_A_CHANGE, 0)
        return _Branch(
            start, len(trunk) - unread, variant[start : len(variant) - unread][: self._most_tokens - start]
        )

    def _predict(self, sound: Encoded, trunk: list[int], branches: list[_Branch]) -> torch.Tensor:
        """`_next` for the trunk's tokens, then for each branch's but its last.

        All lie in one row, where a branch sees the trunk up to its start, and itself. So the words before a
        change are read once.
        """
        tokens, places = list(trunk), list(range(len(trunk)))
        size = len(trunk) + sum(len(each.tokens) - 1 for each in branches)
        is_seen = torch.ones(size, size, dtype=torch.bool).tril()
        for start, _, own in branches:
            is_seen[len(tokens) : len(tokens) + len(own) - 1, start : len(tokens)] = False
            tokens += own[:-1]
            places += range(start, start + len(own) - 1)
        mask = torch.zeros(size, size).masked_fill(~is_seen, -torch.inf)[None, None].to(sound.states)
        return self._next(sound, sound.new_memory(), tokens, mask, torch.tensor([places], device=mask.device))


def _opened(name: str) -> tuple[Any, Any]:
    """The tokenizer, and the model in the precision of its file, from which weights are read on first use."""
    tokenizer, model = load_pretrained(WhisperForConditionalGeneration, name, "auto")
    return tokenizer, model.requires_grad_(False)


def _is_loop(text: str) -> bool:
    """A letter counts as one byte, as in English. In UTF-8, an alphabet's letters repeat their first."""
    packed = b"".join(bytes([ord(each) % 256]) if each < FIRST_IDEOGRAPH else each.encode() for each in text)
    return len(packed) > MOST_COMPRESSION * len(zlib.compress(packed))


def _shared(one: Any, other: Any) -> int:
    """The length of two lists' common start."""
    return len(commonprefix([one, other]))  # noqa: RUF071


def _in_passes(branches: list[_Branch]) -> Iterator[list[_Branch]]:
    """Few enough at a time to bound the memory of the logits."""
    waiting: list[_Branch] = []
    for branch in branches:
        waiting.append(branch)
        if sum(len(each.tokens) for each in waiting) >= TOKENS_IN_A_PASS or branch is branches[-1]:
            yield waiting
            waiting = []

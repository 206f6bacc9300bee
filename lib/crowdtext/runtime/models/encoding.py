"""An encoder-decoder's states for sources of unlike lengths."""

from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from crowdtext.runtime.batching import batches_within
from crowdtext.runtime.models.devices import batch_scale


def encoder_states(model: Any, sources: list[list[int]], tokens_in_a_batch: int) -> list[torch.Tensor]:
    """Each source's states, from batches so small that they need almost no padding."""
    states: dict[int, torch.Tensor] = {}
    for batch in batches_within(list(map(len, sources)), tokens_in_a_batch * batch_scale(model.device)):
        tokens = pad_sequence([torch.tensor(sources[at]) for at in batch], True, -1).to(model.device)
        padded = model.get_encoder()(input_ids=tokens.clamp(min=0), attention_mask=tokens >= 0)[0]
        states |= {at: own[: len(sources[at])] for at, own in zip(batch, padded.unbind(), strict=True)}
    return [states[at] for at in range(len(sources))]

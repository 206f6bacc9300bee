"""Teaching the language model what true texts look like: lower case, no punctuation, numbers in words."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model
from pydantic import Field
from safetensors.numpy import load_file
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM

from crowdtext.merging.scoring.language_models.token_trees import tokenise
from crowdtext.merging.weights import Arrays
from crowdtext.runtime.batching import shuffled_batches
from crowdtext.runtime.cache import Step, fingerprint
from crowdtext.runtime.models.checkpoint import (
    finish_training,
    resume,
    save_checkpoint,
    save_tensors,
    trainable_weights,
)
from crowdtext.runtime.models.devices import mixed_precision
from crowdtext.runtime.models.pretrained import load_pretrained
from crowdtext.runtime.progress import progress
from crowdtext.runtime.settings import Settings
from crowdtext.text.normalising import benchmark_text

ADAPTER = "adapter.safetensors"
ADAPTED_LAYERS = ["q_proj", "v_proj", "o_proj", "down_proj"]
PADDING = -100
BATCHES_IN_A_POOL = 50
STEPS_BETWEEN_CHECKPOINTS = 25
WARMUP_STEPS = 10


class AdapterRecipe(Settings):
    """One pass over the sentences with LoRA. `model` is of the Llama family."""

    model: str
    rank: int = Field(default=8, gt=0)
    batch_size: int = Field(default=32, gt=0)
    learning_rate: float = Field(default=1.5e-3, gt=0)
    seed: int = Field(default=0, ge=0)


def adapt(
    recipe: AdapterRecipe, sentences: Iterable[str], cache: Path, bfloat16: bool
) -> tuple[Arrays, Step]:
    """The adapter, and its step. A finished run is reused, and a stopped one resumes."""
    texts = [benchmark_text(each) + "\n" for each in sentences]
    step = Step(
        cache, "adapter", {"recipe": recipe.model_dump(), "bfloat16": bfloat16, "data": fingerprint(texts)}
    )
    if not step.finished:
        _fit(recipe, texts, step, bfloat16)
    return load_file(step.folder / ADAPTER), step


def _fit(recipe: AdapterRecipe, texts: list[str], step: Step, bfloat16: bool) -> None:
    tokenizer, model = load_pretrained(AutoModelForCausalLM, recipe.model)
    torch.manual_seed(recipe.seed)
    # With alpha equal to the rank, a layer changes by the plain product of its two matrices.
    inject_adapter_in_model(
        LoraConfig(r=recipe.rank, lora_alpha=recipe.rank, target_modules=ADAPTED_LAYERS), model
    )
    for weight in model.parameters():
        if bfloat16 and not weight.requires_grad:
            weight.data = weight.data.bfloat16()
    weights = trainable_weights(model).values()
    optimizer = torch.optim.AdamW(weights, recipe.learning_rate, weight_decay=0.0, fused=True)
    history = resume(step, model, optimizer)

    sequences, rng = tokenise(tokenizer, texts), np.random.default_rng(recipe.seed)
    batches = shuffled_batches(list(map(len, sequences)), recipe.batch_size, BATCHES_IN_A_POOL, rng)
    total = len(batches)
    # Every token counts alike, whether its batch has short sentences or long ones.
    usual_tokens = sum(map(len, sequences)) / total
    for done in progress(range(len(history), total), f"Adapting {recipe.model}", total, len(history)):
        optimizer.param_groups[0]["lr"] = recipe.learning_rate * min(
            (done + 1) / WARMUP_STEPS, 1 - done / total
        )
        rows = [torch.tensor(sequences[index]) for index in batches[done]]
        tokens = pad_sequence(rows, batch_first=True, padding_value=PADDING).to(model.device)
        with mixed_precision(model.device, bfloat16):
            logits = model(input_ids=tokens[:, :-1].clamp(min=0), use_cache=False).logits
            loss = torch.nn.functional.cross_entropy(
                logits.flatten(0, 1), tokens[:, 1:].flatten(), ignore_index=PADDING, reduction="sum"
            )
        (loss / usual_tokens).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        history.append({"loss": loss.item() / usual_tokens})
        if len(history) % STEPS_BETWEEN_CHECKPOINTS == 0:
            save_checkpoint(step, model, optimizer, history)

    adapter = get_peft_model_state_dict(model)
    save_tensors(step.folder / ADAPTER, {name: weight.half() for name, weight in adapter.items()})
    finish_training(step, history)

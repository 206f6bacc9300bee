"""Training an adapter: to expect true texts, and to tell a true hypothesis from its rivals."""

import json
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model, set_peft_model_state_dict
from peft.helpers import disable_input_dtype_casting
from pydantic import Field
from safetensors.numpy import load_file

from crowdtext.merging.scoring.language_models.adapted import AdaptedModel
from crowdtext.merging.scoring.language_models.question import Question
from crowdtext.merging.scoring.language_models.token_trees import Tree
from crowdtext.merging.weights import Arrays
from crowdtext.runtime.batching import shuffled_batches
from crowdtext.runtime.cache import Step, code_behind, fingerprint
from crowdtext.runtime.models.checkpoint import (
    HISTORY,
    finish_training,
    resume,
    save_checkpoint,
    save_tensors,
    trainable_weights,
)
from crowdtext.runtime.models.devices import mixed_precision
from crowdtext.runtime.progress import progress
from crowdtext.runtime.settings import Settings

ADAPTER = "adapter.safetensors"
BATCHES_IN_A_POOL = 50
STEPS_BETWEEN_CHECKPOINTS = 25
WARMUP_STEPS = 10
# In a contest the model's score has this share of the say, and the prior has the rest.
SAY = 0.45
# The only code in an adapter's key, since it takes long to train again.
ADAPTING = (
    __name__,
    *(
        f"crowdtext.merging.scoring.language_models.{name}"
        for name in ("adapted", "language_model", "question", "symmetric_bart", "token_trees")
    ),
    *(f"crowdtext.runtime.{name}" for name in ("arrays", "batching")),
    *(f"crowdtext.runtime.models.{name}" for name in ("checkpoint", "devices", "encoding", "pretrained")),
)


class AdapterRecipe(Settings):
    """One pass with LoRA. `truth_weight` is that of the true texts' likelihood, beside the contests' 1."""

    model: str
    rank: int = Field(default=8, gt=0)
    batch_size: int = Field(default=32, gt=0)
    learning_rate: float = Field(default=1.5e-3, gt=0)
    truth_weight: float = Field(default=1, ge=0)
    seed: int = Field(default=0, ge=0)


class Contest(NamedTuple):
    """Rival texts, by their `places` in a question. `prior` is the log of their odds without the model."""

    places: list[int]
    prior: list[float]
    is_right: list[bool]


class Exercise(NamedTuple):
    """The first of the question's texts is the true one."""

    question: Question
    contests: tuple[Contest, ...] = ()


# Exercises from one task. They share a batch, so that none is scored after another has been learnt.
Lesson = list[Exercise]


class Adapted:
    """A finished run."""

    def __init__(self, step: Step) -> None:
        self.step = step

    @cached_property
    def adapter(self) -> Arrays:
        return load_file(self.step.folder / ADAPTER)

    @cached_property
    def unseen_scores(self) -> list[list[list[float]]]:
        """By lesson, exercise and text: its log probability just before the model learnt from that lesson.

        This progressive validation (Blum and others, 1999) gives honest scores without training on folds.
        """
        history = json.loads((self.step.folder / HISTORY).read_bytes())
        return [scores for _, scores in sorted(each for row in history for each in row["scores"])]


def adapt(
    kind: type[AdaptedModel],
    recipe: AdapterRecipe,
    lessons: list[Lesson],
    cache: Path,
    bfloat16: bool,
    start: Adapted | None = None,
) -> Adapted:
    """A finished run is reused, and a stopped one resumes."""
    key = {"recipe": recipe.model_dump(), "bfloat16": bfloat16, "data": fingerprint(lessons)}
    key |= {"kind": kind.__name__, "start": start and start.step.folder.name}
    step = Step(cache, "adapter", key, code_behind(kind, within=ADAPTING))
    if not step.finished:
        _fit(kind(recipe.model, {}, bfloat16), recipe, lessons, step, start.adapter if start else {})
    return Adapted(step)


def _loss(exercise: Exercise, totals: torch.Tensor, truth_weight: float) -> torch.Tensor:
    loss = -truth_weight * totals[0]
    for places, prior, is_right in exercise.contests:
        logits = SAY * totals[places] + (1 - SAY) * totals.new_tensor(prior)
        loss = loss + logits.logsumexp(0) - logits[is_right].logsumexp(0)
    return loss


def _fit(
    learner: AdaptedModel, recipe: AdapterRecipe, lessons: list[Lesson], step: Step, start: Arrays
) -> None:
    model = learner.model
    torch.manual_seed(recipe.seed)
    # With alpha equal to the rank, a layer changes by the plain product of its two matrices.
    inject_adapter_in_model(
        LoraConfig(r=recipe.rank, lora_alpha=recipe.rank, target_modules=learner.adapted_layers), model
    )
    weights = trainable_weights(model).values()
    for weight in weights:
        weight.data = weight.data.float()
    if start:
        set_peft_model_state_dict(model, {name: torch.tensor(each).float() for name, each in start.items()})
    optimizer = torch.optim.AdamW(weights, recipe.learning_rate, weight_decay=0.0, fused=True)
    history = resume(step, model, optimizer)

    sizes = [max(len(Tree(learner.sequences(each.question.texts)).nodes) for each in own) for own in lessons]
    batches = shuffled_batches(
        sizes, recipe.batch_size, BATCHES_IN_A_POOL, np.random.default_rng(recipe.seed)
    )
    total = len(batches)
    # Every token counts alike, whether its batch has short sentences or long ones.
    usual_tokens = sum(sizes) / total
    for done in progress(range(len(history), total), f"Adapting {recipe.model}", total, len(history)):
        optimizer.param_groups[0]["lr"] = recipe.learning_rate * min(
            (done + 1) / WARMUP_STEPS, 1 - done / total
        )
        exercises = [each for at in batches[done] for each in lessons[at]]
        with mixed_precision(model.device, learner.bfloat16), disable_input_dtype_casting(model):
            totals = learner.totals([each.question for each in exercises])
        losses = [_loss(*each, recipe.truth_weight) for each in zip(exercises, totals, strict=True)]
        loss = torch.stack(losses).sum() / usual_tokens
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        in_order = (each.detach().cpu().double().round(decimals=3).tolist() for each in totals)
        scores = [(at, [next(in_order) for _ in lessons[at]]) for at in batches[done]]
        history.append({"loss": loss.item(), "scores": scores})
        if len(history) % STEPS_BETWEEN_CHECKPOINTS == 0:
            save_checkpoint(step, model, optimizer, history)

    adapter = get_peft_model_state_dict(model)
    save_tensors(step.folder / ADAPTER, {name: weight.half() for name, weight in adapter.items()})
    finish_training(step, history)

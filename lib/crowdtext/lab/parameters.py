"""Checks on a notebook's parameters. papermill only warns of an unknown name, and checks no type."""

import ast
import difflib
import linecache
import logging
import math
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from crowdtext.errors import InputError
from crowdtext.lab.project import PROFILES

# papermill starts the cell that it injects with this line.
INJECTED_CELL_START = "# Parameters\n"
# For the parameters that no group of `Settings` checks under their own name.
_RANGES = {
    **dict.fromkeys(["seed", "seeds", "draw_seeds"], (0, 2**32 - 1)),
    **dict.fromkeys(["sigmas", "thresholds", "vldb_repeats", "misspelt_tasks"], (0, math.inf)),
    **dict.fromkeys(
        ["rescored_thin_tasks", "rescored_clips", "extra_draws", "sequence_epochs"], (0, math.inf)
    ),
    **dict.fromkeys(["resamples", "short_cap", "beams", "orders", "study_epochs"], (1, math.inf)),
    **dict.fromkeys(["rescored_vldb_tasks", "phrase_steps"], (1, math.inf)),
    **dict.fromkeys(["adapter_sentences", "large_adapter_sentences"], (1, math.inf)),
    **dict.fromkeys(["simulated_words", "extra_beams", "reordered_tasks"], (1, math.inf)),
    **dict.fromkeys(["top_layers", "timed_batches", "training_slides", "student_epochs"], (1, math.inf)),
    **dict.fromkeys(["student_seeds", "trial_lines"], (2, math.inf)),
    **dict.fromkeys(["extra_seeds", "unlabelled_lines"], (0, math.inf)),
    "review_below": (0, 1),
}
_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "jobs": (lambda jobs: jobs != 0, "1 or more, or -1 for every core"),
    "study_share": (lambda share: 0 < share < 1, "above 0 and below 1"),
    "t5_learning_rate": (lambda rate: rate > 0, "above 0"),
}
# Released parameter files may hold these, which no longer do anything.
DROPPED = {
    "synthetic_steps": "fast no longer trains on synthetic tasks",
    "trial_synthetic_steps": "fast no longer trains on synthetic tasks",
    "refit": "recognisers are merged with no fitted model",
    "layer_seeds": "notebook 11 trains the layers on probabilities and on logits",
}
_CHOICES = {
    "profile": PROFILES,
    "offsets": ("", "utf-16", "code-points", "graphemes"),
    "pooling": ("max", "mean"),
    "precision": ("float32", "auto"),
    "protocol": ("compact", "official"),
    "unmarked": ("unseen", "seen"),
}

logger = logging.getLogger(__name__)


def checked_parameters(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """The values that the `parameters` cell declares, from a notebook's `globals()`.

    IPython keeps the source of the cells that have run in `In`. That gives the declared names and types,
    and the names that papermill injected, without mistaking a later variable for a parameter.
    """
    # nbval turns that history off, but IPython still keeps each cell's source for tracebacks.
    compiled = ["".join(entry[2]) for entry in linecache.cache.values() if len(entry) == 4]
    cells = [cell for cell in [*compiled, *namespace["In"]] if "\nprofile: str" in f"\n{cell}"]
    if not cells:
        raise InputError("Run the notebook's parameters cell first.")
    declared = {
        ast.unparse(line.target): line
        for line in ast.parse(cells[-1]).body
        if isinstance(line, ast.AnnAssign)
    }
    for cell in namespace["In"]:
        if cell.startswith(INJECTED_CELL_START):
            for line in cell.splitlines():
                name, assigned, _ = line.partition(" = ")
                if assigned and not name.startswith(" "):
                    _check_name(name, list(declared))
    return {name: _checked_value(name, line, namespace[name]) for name, line in declared.items()}


def _check_name(name: str, known: list[str]) -> None:
    if name in DROPPED:
        logger.warning(f"The parameter {name} is ignored, since {DROPPED[name]}. Remove it from your file.")
    elif name not in known:
        guess = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(name, known, n=1))
        raise InputError(f"Unknown parameter {name!r}.{guess} This notebook takes: {', '.join(known)}.")


def _checked_value(name: str, declaration: ast.AnnAssign, value: object) -> Any:
    annotation: Any = ast.unparse(declaration.annotation)  # pydantic takes a type by its name too.
    try:
        checked = TypeAdapter(annotation).validate_python(value, strict=True)
    except ValidationError:
        hint = ""
        if "float" in annotation:
            hint = " YAML reads 4e-6 as text: write 4.0e-6."
        elif annotation == "bool":
            hint = " Write true or false in YAML, and True or False after -p."
        raise InputError(f"The parameter {name} must be {annotation}, but is {value!r}.{hint}") from None
    least = 0 if ast.unparse(declaration).endswith("= []") else 1
    if isinstance(checked, list) and (len(checked) < least or len(set(checked)) < len(checked)):
        raise InputError(f"The parameter {name} is {value!r}. Give at least one value, and each value once.")
    if rule := _broken_rule(name, checked):
        raise InputError(f"The parameter {name} is {value!r}, but must be {rule}.")
    return checked


def _broken_rule(name: str, value: Any) -> str | None:
    if name in _CHOICES and value not in _CHOICES[name]:
        return " or ".join(each or "empty" for each in _CHOICES[name])
    if name in _RANGES:
        least, most = _RANGES[name]
        if not all(least <= each <= most for each in (value if isinstance(value, list) else [value])):
            return f"{least} or more" if most == math.inf else f"from {least} to {most}"
    if name in _RULES and not _RULES[name][0](value):
        return _RULES[name][1]
    return None

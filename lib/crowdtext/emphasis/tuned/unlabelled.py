"""Unlabelled sentences for distillation, which a language model writes after examples from the training set.

He and others (2022), "Generate, annotate, and learn: NLP with synthetic text".
"""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from transformers import AutoModelForCausalLM, DynamicCache

from crowdtext.emphasis.pieces import as_running_text
from crowdtext.formats.spans.semeval import sentences_of
from crowdtext.runtime.cache import Step, fingerprint
from crowdtext.runtime.files import read_text, write_json
from crowdtext.runtime.jobs import map_jobs
from crowdtext.runtime.models.devices import use_faster_attention
from crowdtext.runtime.models.pretrained import load_pretrained
from crowdtext.text.words import training_tokens, word_spans

WRITER = "HuggingFaceTB/SmolLM2-135M"
HEADINGS = {
    "Quotes": "Short inspirational quotes:",
    "Spark": "Short slogans for posters, cards and social media:",
}
EXAMPLES, LINES_A_PROMPT, LINES_A_STEP = 4, 64, 1024
MOST_TOKENS, LIKELIEST_TOKENS, LEAST_WORDS = 36, 50, 3
LINES = "lines.json"


def written_lines(
    train: pd.DataFrame, count: int, cache: Path, jobs: int = 1, bfloat16: bool = False
) -> tuple[list[str], list[Step]]:
    """At most `count` lines like the sentences of `train`, and the steps that hold them."""
    key = {"model": WRITER, "data": fingerprint(sentences_of(train)), "bfloat16": bfloat16}
    steps = [
        Step(cache, "written", key | {"seed": start, "count": min(LINES_A_STEP, count - start)})
        for start in range(0, count, LINES_A_STEP)
    ]
    list(map_jobs(partial(_write, train=train), [step for step in steps if not step.finished], jobs))
    for step in steps:
        step.reread()
    return [line for step in steps for line in json.loads(read_text(step.folder / LINES))], steps


def tokens_of(line: str) -> list[str]:
    return [token for start, end in word_spans(line) for token in training_tokens(line[start:end])]


def new_words(sentences: Iterable[list[str]], known: Iterable[list[str]]) -> pd.DataFrame:
    """A table of `sentence` and `word`, without repeats, `known` sentences, or those too short to rank."""

    def letters(words: list[str]) -> str:
        return "".join(filter(str.isalnum, "".join(words).lower()))

    seen, kept = set(map(letters, known)), []
    for words in sentences:
        if len(words) >= LEAST_WORDS and letters(words) not in seen:
            seen.add(letters(words))
            kept.append(words)
    rows = [(number, word) for number, words in enumerate(kept) for word in words]
    return pd.DataFrame(rows, columns=["sentence", "word"])


def _write(step: Step, train: pd.DataFrame) -> None:
    step.start_clock()
    seed, count, bfloat16 = (step.record["key"][name] for name in ("seed", "count", "bfloat16"))
    tokenizer, model = load_pretrained(AutoModelForCausalLM, WRITER, "bfloat16" if bfloat16 else "float32")
    use_faster_attention(model, bfloat16)
    torch.manual_seed(seed)
    sizes = [min(LINES_A_PROMPT, count - start) for start in range(0, count, LINES_A_PROMPT)]
    prompts = islice(_prompts(train, np.random.default_rng(seed)), len(sizes))
    lines = (_next_lines(tokenizer, model, *each) for each in zip(prompts, sizes, strict=True))
    write_json(step.folder / LINES, list(chain(*lines)))
    step.finish()


def _prompts(train: pd.DataFrame, rng: np.random.Generator) -> Iterator[str]:
    """Each is a list of one subset's sentences, with the next item begun."""
    texts = train.groupby("sentence").agg(
        subset=("subset", "first"), text=("word", lambda words: "".join(map(as_running_text, words)).strip())
    )
    while True:
        subset = rng.choice(texts["subset"])
        examples = rng.choice(texts["text"][texts["subset"] == subset], EXAMPLES)
        yield "\n- ".join([HEADINGS[subset], *examples]) + "\n-"


@torch.no_grad()
def _next_lines(tokenizer: Any, model: Any, prompt: str, count: int) -> Iterator[str]:
    """All lines grow in one sequence, where each sees the prompt and itself. One that doesn't end is lost."""
    past, opening = DynamicCache(), torch.tensor([tokenizer.encode(prompt)], device=model.device)
    # By position, since the cache's name differs between releases of transformers.
    logits = model(opening, None, None, past, logits_to_keep=1).logits[0].expand(count, -1)
    lines = torch.empty(count, 0, dtype=torch.long, device=model.device)
    sees = torch.ones(count, opening.shape[1], dtype=torch.bool, device=model.device)
    for place in range(opening.shape[1], opening.shape[1] + MOST_TOKENS):
        odds, tokens = logits.topk(LIKELIEST_TOKENS)
        lines = torch.hstack([lines, tokens.gather(1, odds.float().softmax(1).multinomial(1))])
        going = []
        for row, text in enumerate(tokenizer.batch_decode(lines)):
            line, has_ended, _ = text.replace(tokenizer.eos_token, "\n").partition("\n")
            if has_ended:
                yield line.strip()
            else:
                going.append(row)
        if not going:
            return
        lines = lines[going]
        sees = torch.hstack([sees[going], torch.eye(len(going), dtype=torch.bool, device=model.device)])
        newest, mask = lines[None, :, -1], sees.to(model.dtype).log()[None, None]
        logits = model(newest, mask, torch.full_like(newest, place), past).logits[0]

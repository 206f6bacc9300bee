"""Training `Best` on top of a trained `Fast`. The language model itself stays as it is."""

import numpy as np

from crowdtext.aggregation.voting.doubts import find_doubts
from crowdtext.aggregation.voting.language_model import LanguageModel
from crowdtext.aggregation.voting.optimise import Arrays, fit_plain
from crowdtext.aggregation.voting.reading import candidate_probabilities
from crowdtext.aggregation.voting.rescoring import Rescoring
from crowdtext.aggregation.voting.train_fast import Lesson, fit_confidence
from crowdtext.aggregation.voting.weights import Model


def rescorings(taught: list[Lesson], fast: Model, language_model: LanguageModel | None) -> list[Rescoring]:
    """Without a language model, which is for an ablation, every text gets the same score."""
    found = []
    for lesson in taught:
        probability = candidate_probabilities(lesson.lattice, lesson.features, fast["words"])
        doubts = find_doubts(lesson.lattice, probability)
        texts = [text for doubt in doubts for text in doubt.texts()]
        scores = language_model.score(texts) if language_model else np.zeros((len(texts), 2))
        found.append(Rescoring(lesson.lattice, probability, doubts, scores))
    return found


def fit_phrases(taught: list[Rescoring], steps: int, seed: int) -> Arrays:
    taught = [each for each in taught if each.doubts]
    features = [own for each in taught for own in each.features]
    group = np.repeat(np.arange(len(features)), [len(own) for own in features])
    is_right = np.concatenate([each.is_least_wrong() for each in taught])
    return fit_plain(np.concatenate(features), is_right, group, hidden=16, steps=steps, seed=seed)


def calibrate(
    fast: Model, phrases: Arrays, taught: list[Rescoring], truths: list[list[str]], seed: int
) -> Model:
    """The whole model: `Fast`'s words, the phrases, and the confidence of each slot and each task."""
    chosen, judged = zip(*(each.choose(phrases) for each in taught), strict=True)
    is_right = np.concatenate([each.words == each.lattice.words[each.lattice.truth] for each in chosen])
    slots = fit_plain(
        np.concatenate(judged), is_right, hidden=8, steps=min(len(is_right) // 10, 2000), seed=seed
    )
    tasks = fit_confidence([each.reading(phrases, slots) for each in taught], truths, seed)
    return {"words": fast["words"], "phrases": phrases, "slots": slots, "tasks": tasks}

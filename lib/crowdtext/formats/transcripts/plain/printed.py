"""Whether plain texts were read from print or heard. A page's digits and spelling must stay as they are."""

from collections import Counter
from collections.abc import Sequence

import regex

from crowdtext.formats.transcripts.labels import split_speakers, with_tabs_as_labels
from crowdtext.text.writing_systems import count_unspaced

# What no speech recogniser writes: a stray symbol, an old letter, or a word with a mark or digit inside it.
_MISREAD = regex.compile(
    r"[|\\^~{}©®¬§¶•■ſ]|^[=;:/'‘’_]+$|\p{Latin}[,;:!?]\p{Latin}|\p{Ll}\d+\p{Ll}|\d[lIO]\d|\p{Ll}\p{Lu}\p{Lu}\p{Ll}"
)
_SHARE_MISREAD = 0.005  # Speech recognisers have under 0.002, and poor OCR has 0.05.
_WORD_AT_END = regex.compile(r"[\p{L}\d][-¬]?$")
_MOST_TEXTS, _MOST_CHARACTERS, _LONGEST_LINE = 200, 3000, 120


def are_printed(systems: Sequence[Sequence[str]]) -> bool:
    """From each system's texts.

    >>> are_printed([["Collected by\\nP. D. Hurd, 1951"], ["Co1lected by\\nP. D. Hurd, l951"]])
    True
    >>> are_printed([["Bring two cups.\\nWe can sit here."], ["Bring 2 cups. We can sit here."]])
    False
    """
    samples = [[text[:_MOST_CHARACTERS] for text in own[:_MOST_TEXTS] if text] for own in systems]
    samples = [own for own in samples if own]
    if not samples or any(2 * sum(map(_has_turns, own)) > len(own) for own in samples):
        return False
    return any(map(_has_misreadings, samples)) or _break_alike(samples)


def _has_turns(text: str) -> bool:
    """Someone speaks again after another. A form's "Date:" and "Place:" come once."""
    speakers = [speaker for speaker, _ in split_speakers(with_tabs_as_labels(text).split("\n")) if speaker]
    turns = [speaker for at, speaker in enumerate(speakers) if not at or speaker != speakers[at - 1]]
    return len(turns) > len(set(turns)) or any(speaker.lower().startswith("speaker") for speaker in turns)


def _has_misreadings(texts: list[str]) -> bool:
    words = [word for text in texts for word in text.split()]
    return sum(bool(_MISREAD.search(word)) for word in words) > max(1, _SHARE_MISREAD * len(words))


def _is_styled(text: str) -> bool:
    """Without case and marks, a line that ends in a word may well end a sentence."""
    has_case = 2 * count_unspaced(text) < len(text) and text not in (text.lower(), text.upper())
    return has_case and bool(regex.search(r"[.,\d]", text))


def _break_alike(systems: list[list[str]]) -> bool:
    """A page's lines are short and stop in mid-sentence, and every engine breaks them at the same words."""
    breaks = []
    for texts in systems:
        lines = [line.strip() for text in texts for line in text.split("\n")[:-1] if line.strip()]
        if not any(map(_is_styled, texts)) or not lines or sum(map(len, lines)) > _LONGEST_LINE * len(lines):
            return False
        breaks.append(Counter(line[-4:] for line in lines if _WORD_AT_END.search(line)))
        if 2 * breaks[-1].total() < len(lines):
            return False
    shared = [(own & other).total() / own.total() for own in breaks for other in breaks if own is not other]
    return not shared or sum(shared) > 0.6 * len(shared)

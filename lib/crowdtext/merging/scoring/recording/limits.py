"""Where people have the last word, however sure the recogniser is."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from crowdtext.merging.deciding.mending import CLEAR_MAJORITY, PASSAGE_WORDS
from crowdtext.merging.scoring.recording.edits import Edit, Phrase, Words, spoken_words
from crowdtext.text.english import UNKNOWN, english
from crowdtext.text.tokens import is_wording

LEAST_MAJORITY = 3
LONGEST_INVENTION = 5  # In words, of those that Whisper adds to real speech, such as "Thanks for watching!"
LEAST_UNANIMOUS = 5  # Only so many, and no dissenter, stand against a recogniser that leads.
# They mark a speaker's name or a remark, or stand for a spoken word.
_NOTATION = re.compile(r"[:()*&+=/@#|<>\[\]{}]")
_BREAK = re.compile(r'[.!?…。\n"“”]')


class Limits(NamedTuple):
    """At the `edit` that turns the `heard` text into the `merged` one, where the answers have `typed`."""

    heard: Words
    merged: Words
    edit: Edit
    typed: list[Phrase]
    is_english: bool
    leads: bool

    def sound_can_tell(self) -> bool:
        """Not between two ways to write the same speech, and not about what was never spoken."""
        edit = self.edit
        heard, merged = tuple(self.heard.keys[edit.start : edit.stop]), edit.keys
        if _kinds(heard) != _kinds(merged) or "tag" in _kinds(merged):
            return False
        if _kinds(merged) and _digits(heard) == _digits(merged):
            return False
        if len(heard) != len(merged) and _NOTATION.search(self._gaps(with_ends=True)):
            return False
        is_same = "".join(heard).casefold() == "".join(merged).casefold()
        return not is_same or heard in self.typed or (self.is_english and self._is_misspelt(len(heard)))

    def is_whispers_style(self) -> bool:
        """Whether it differs only as recognisers' styles do: in contractions, fillers and repeated words."""
        edit, keys = self.edit, self.merged.keys
        heard, merged = spoken_words(self.heard.keys[edit.start : edit.stop]), spoken_words(edit.keys)
        size, stop = len(edit.keys), edit.at + len(edit.keys)
        before, after = map(
            spoken_words, (keys[max(edit.at - 2 * size, 0) : edit.at], keys[stop : stop + 2 * size])
        )
        return heard == merged or (not heard and merged in (before[-len(merged) :], after[: len(merged)]))

    def may_win(self, phrase: Phrase, typists: int) -> bool:
        merged = self.edit.keys
        if phrase == merged:
            return True
        agreeing, count = self.typed.count(merged), len(self.typed)
        if self.leads and agreeing == count >= LEAST_UNANIMOUS:
            return False
        if not self.leads and agreeing >= LEAST_MAJORITY and agreeing > CLEAR_MAJORITY * count:
            return False
        is_laid_out = _NOTATION.search(self._gaps(with_ends=True)) or _BREAK.search(
            self._gaps(with_ends=False)
        )
        if _kinds(phrase) != _kinds(merged) or (is_laid_out and len(phrase) != len(merged) and not typists):
            return False
        may_write = self.is_english or (self.leads and 2 * agreeing <= count)
        has_majority = agreeing > 1 and 2 * agreeing > count
        return typists > 0 or (
            may_write and not (_kinds(phrase) or self._is_a_passage(phrase) or self._is_foreign(has_majority))
        )

    def _is_foreign(self, has_majority: bool) -> bool:
        """Whether words that English lacks were typed on purpose. Whisper would anglicise or garble them."""
        heard, lexicon = self.heard.keys[self.edit.start : self.edit.stop], english()
        lost = [key for key in self.edit.keys if key not in heard]
        if UNKNOWN not in lexicon.look_up(lost):
            return False
        is_anglicised = UNKNOWN not in lexicon.look_up(heard)
        may_be_a_slip = self.is_english and "".join(lost).isascii()
        return (has_majority and len(lost) > 1) or (is_anglicised and not may_be_a_slip)

    def _is_misspelt(self, heard_words: int) -> bool:
        """With an unknown word, or one split as few split it: "there after", not "any more"."""
        merged, lexicon = self.edit.keys, english()
        ids = lexicon.look_up(key for key in merged if len(key) > 1 or key == "a")
        is_split = heard_words < len(merged) == len(ids) and not self._gaps(with_ends=False).strip()
        return UNKNOWN in ids or (is_split and lexicon.is_rare_pair(ids))

    def _is_a_passage(self, phrase: Phrase) -> bool:
        """Whisper drops passages and invents sentences. But workers stop early too, or skip a line."""
        edit = self.edit
        is_trusted = self.leads and self.typed.count(edit.keys) < LEAST_MAJORITY
        may_fill_in = is_trusted or len(self.typed) == 1
        added = len(phrase) - len(edit.keys)
        opening = next((at for at in range(edit.start, edit.stop) if self.heard.opens_a_sentence(at)), None)
        if opening is not None and self.heard.opens_a_sentence(edit.stop) and added >= edit.stop - opening:
            is_whole = added == edit.stop - opening and not (is_trusted and added > LONGEST_INVENTION)
            return is_whole or not may_fill_in
        surplus = [len(phrase) - len(each) for each in (edit.keys, *self.typed)]
        return min(map(abs, surplus)) >= PASSAGE_WORDS and not (may_fill_in and added > 0)

    def _gaps(self, with_ends: bool) -> str:
        start, stop = self.edit.at, self.edit.at + len(self.edit.keys)
        return "".join(self.merged.gaps[start + 1 - with_ends : stop + with_ends])


def _kinds(keys: Sequence[str]) -> set[str]:
    """Of the tokens that aren't words."""
    return {"figure" if _digits([key]) else "tag" for key in keys if not is_wording(key)}


def _digits(keys: Sequence[str]) -> str:
    return "".join(filter(str.isdigit, "".join(keys)))

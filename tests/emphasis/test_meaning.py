"""Marks keep a line's meaning and its names, whichever words score, and skip what the model can't read."""

import json
import re
from functools import cache

import pytest
import transformers
from conftest import save_tiny

from crowdtext.emphasis import EmphasisModel, Word
from crowdtext.emphasis.marks.layout import text_layout
from crowdtext.emphasis.marks.marking import Marking
from crowdtext.emphasis.model import TunedModel, vocabulary_of
from crowdtext.emphasis.tuned.tagger import Design, Tagger
from crowdtext.text.words import word_spans


@cache
def shipped_vocabulary():
    return vocabulary_of(EmphasisModel.load())


def every_marking(text):
    """The places of the bold characters under each rule, as each word and each pair score highest."""
    spans = word_spans(text)
    for best in ({one, other} for one in spans for other in spans if one <= other):
        words = [Word(text[slice(*span)], *span, 0.9 if span in best else 0.1) for span in spans]
        for marking in (Marking(), Marking(top=1), Marking(top=2), Marking(threshold=0.5)):
            line = marking.mark(text, words, text_layout(text), shipped_vocabulary())
            yield {at for phrase in line.phrases for at in range(*phrase)}


def places_in(brackets, written):
    """Of the characters in these brackets, in the text without any."""
    found = re.finditer(rf"\{brackets[0]}(.*?)\{brackets[1]}", written)
    starts = {len(bare(written[: each.start()])): bare(each[1]) for each in found}
    return {start + at for start, part in starts.items() for at, each in enumerate(part) if each.isalnum()}


def bare(written):
    return re.sub(r"[][{}]", "", written)


@pytest.mark.parametrize(
    "written",
    [
        "[Don't] ever {give up}",
        "[Don’t] ever {give up}",
        "[dont] {drink the water}",
        "Police say mayor is [not] a {suspect}",
        "Scientists find [no] {link between coffee and cancer}",
        "[Without] {artificial colours or preservatives}",
        "[No] {nuts, eggs, milk or soya}",
        "Do [not], for any reason, {open the door}",
        "I [don't] think that the new law will ever {help tenants}",
        "[Never stop] {learning}",
        "[Never give up] {hope}",
        "[Don't forget] to {vote} today",
        "[Don't neglect] your {teeth}",
        "{Don't} [panic], just run",
        "{Stop} [worrying], start living",
        "[Never]. {Give}. Up.",
        "[Nobody] here {trusts the council}",
        "[Nothing] is {impossible}",
        "We [no longer] {accept cash}",
        "It is [hardly] {safe for children}",
        "[Avoid] {driving at night}",
        "Do [not] ask Dr. Lee for {money}",
        "{Smoking} is [not allowed] here",
        "{Parking} is [not forbidden]",
        "{Texting} while driving is [banned]",
        "{Trust} [no] one",
        "{Safe}? [Hardly].",
        "{Sugar} [free] all year",
        "[Free of] {nuts and eggs}",
        "The bridge is [far from] {safe}",
        "Senator [denies] {taking bribes}",
        "[NEVER] {LEAVE DOGS IN A HOT CAR}",
        "Court Finds [No] {Evidence Of Fraud}",
        "[Kein] {Trinkwasser}",
        "Pan [sin] {gluten}",
    ],
)
def test_a_denied_word_is_never_bold_without_what_denies_it(written):
    denying, denied = places_in("[]", written), places_in("{}", written)
    marks = list(every_marking(bare(written)))
    assert all(denying <= bold for bold in marks if bold & denied)
    assert any(bold & denied for bold in marks)
    assert marks[0]


@pytest.mark.parametrize(
    "written",
    [
        "It isn't cheap, but it is [good]",
        "No fees. Great [coffee]",
        "No fees, just [coffee]",
        "No, we are [open]",
        "Ready or not, [summer] comes",
        "[Coffee] without sugar",
        "Our non-stop [flights]",
        "A notable [knot]",
    ],
)
def test_a_word_that_is_not_denied_can_be_bold_alone(written):
    letters = [{at for at in bold if bare(written)[at].isalnum()} for bold in every_marking(bare(written))]
    assert places_in("[]", written) in letters


@pytest.mark.parametrize(
    "written",
    [
        "Made with love in [San Francisco]",
        "Save 20% on [Black Friday] in town",
        "Free shipping in the [United States]",
        "[New York] wakes early",
        "Visit [Rio de Janeiro] this winter",
        "[Bank of America] raises its fees",
        "An evening with [Dr. Martin Luther King]",
        "A book by [J. K. Rowling]",
        "Get the [iPhone 15 Pro] today",
        "[Ben & Jerry’s] opens soon",
        "Lunch at [Marks and Spencer]",
        "We read [Lord of the Rings]",
        "A shop on [5th Avenue]",
        "[Will Smith] wins again",
        "Flights to [São Paulo]",
        "Made With Love In [San Francisco]",
        "[Golden Gate Bridge] Closes For Repairs",
        "[Taylor Swift] Announces Tour",
        "FREE SHIPPING IN THE [UNITED STATES]",
        "cheap flights to [los angeles]",
        "[Central Park]",
    ],
)
def test_a_name_is_bold_whole_or_not_at_all(written):
    name = places_in("[]", written)
    marks = list(every_marking(bare(written)))
    assert all(name <= bold for bold in marks if bold & name)
    assert any(bold & name and len(bold) < len(name) + 6 for bold in marks)


UNREAD = [
    "夢をあきらめないで",
    "Скидки на всю обувь",
    "خصم على الأحذية",
    "오늘만 50% 할인",
    "Купите новый iPhone",
]
READ = ["Crème brûlée for €5", "Free delivery to 東京 this week", "Only 5 µg a day", "2025"]


@pytest.mark.parametrize("flags", [[], ["--top", 1], ["--threshold", 0]])
def test_a_line_that_the_shipped_model_cant_read_stays_unmarked_with_one_message(cli, write, caplog, flags):
    path = write("\n".join(READ + UNREAD), "lines.txt")
    status, output, _ = cli("emphasize", "--input", path, "--format", "json", *flags)
    phrases = [[phrase["text"] for phrase in line["phrases"]] for line in json.loads(output)]
    assert (status, list(map(bool, phrases))) == (0, [True] * len(READ) + [False] * len(UNREAD))
    assert "東京" not in "".join(phrases[1])
    (message,) = caplog.messages
    assert "lines.txt: left lines 5, 6, 7, 8, 9 unmarked" in message


def test_a_multilingual_encoder_reads_other_scripts(cli, write, caplog, tmp_path_factory, tmp_path):
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}
    name = "google-bert/bert-base-multilingual-cased"
    encoder = save_tiny(tmp_path_factory, name, transformers.AutoModel, **sizes)
    TunedModel(Tagger(Design(encoder=encoder))).save(tmp_path / "model")
    path = write("\n".join([*UNREAD, "ลดราคา วันนี้", "ታላቅ ቅናሽ"]), "lines.txt")  # It never saw Amharic.
    output = cli("emphasize", "--input", path, "--model", tmp_path / "model")[1]
    assert ["**" in line for line in output.splitlines()] == [True] * 6 + [False]
    assert "left line 7 unmarked" in caplog.text

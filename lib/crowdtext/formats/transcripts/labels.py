"""Speakers' labels, as tools write them before a line's words."""

from collections import Counter
from collections.abc import Sequence

import regex

_ROLE = (
    r"speaker|spkr?|participant|guest|sprecher(?:in)?|locuteur|intervenant|hablante|orador|falante"
    r"|спикер|说话人|发言人|話者|화자"
)
_NUMBERED = rf"(?i:(?:{_ROLE})[ _\-#]{{0,2}}(?:\d+|(?<=[ _\-])[a-z?])|(?:unknown|unidentified) speaker)"
_HEADING = (
    r"(?i:note|warning|caution|remember|example|tip|step|chapter|part|rule|number|item|first|second|third)"
    r"(?: \w+)?:"
)
_WORD = r"[\p{L}\p{M}\d.'’_@#&/\-]{1,30}"
_PARTICLE = r"v[ao]n|de[lnr]?|d[aiou]s?|l[ae]|bin|al|[|\-]"
# Several words make a name only with capitals, or else every clause before a colon would.
_NAME = rf"(?=\p{{L}}){_WORD}(?:,? (?:(?:{_PARTICLE}) )*(?!\p{{Ll}}){_WORD}){{0,4}}(?: ?\([^()]{{1,30}}\))?"
# Chinese and Japanese have no capitals to tell a name by. A clause ends in a verb of saying, or the like.
_COLON = r"(?<![说說道问問答是下为はがとすたる])(?:\**[ \xa0]?:\**(?:\s+|$)|：\s*)"
_OPENING = r"\s*(?:>>+\s*|-\s*)?(?:\*\*)?"  # Language models put names in Markdown's bold.
_CERTAIN = regex.compile(
    rf"{_OPENING}(?:[\[(](?P<name>{_NUMBERED})[\])]\s*[:：]?|(?P<name>{_NUMBERED})[\s*]*(?:[:：]\**|$)"
    rf"|\[(?P<name>[^\[\]]{{1,60}})\]:|SPEAKER: (?P<name>[SMF]\d+|UU)$"
    r"|(?P<name>(?i:speaker|spk)_\d+)\s(?!\s*[:：]))\s*"
)
_LIKELY = regex.compile(rf"{_OPENING}(?!{_HEADING})(?P<name>{_NAME}){_COLON}")
_LOOSE = regex.compile(
    rf"{_OPENING}(?:[\[(](?P<name>{_NAME})[\])] +(?=\S)|(?!{_HEADING})(?P<name>[^:：!?*\n]{{1,60}}){_COLON})"
)
_ALONE = regex.compile(rf"[\[(](?P<name>{_NAME})[\])]|(?P<bare>(?P<name>{_NAME}))(?<!\.)")
_BEFORE_A_TURN = regex.compile(rf"(?<=[.?!…。？！]) (?=>> |{_NUMBERED}:)|(?<=\S) (?=\[{_NUMBERED}\])")
# With a digit or in lower case, what stands before a tab is more likely a task's id.
_TABBED = regex.compile(
    rf"(?m)^ *(?P<name>{_NUMBERED}|(?![^\t]{{0,200}}?[\d_])(?!\p{{Ll}}){_NAME}) *\t+(?=[^\t\n]*\t?$)"
)
_ANONYMOUS = regex.compile(
    rf"{_NUMBERED}|(?i:{_ROLE}|unknown|(?:[smf]|ch|channel)?[ _\-]?\d+[a-z]?|[a-z?]|uu)"
)


def is_anonymous(speaker: str) -> bool:
    """Whether this label only numbers a speaker.

    >>> [is_anonymous(each) for each in ("SPEAKER_00", "spk_1", "A", "2", "Priya Nair")]
    [True, True, True, True, False]
    """
    return bool(_ANONYMOUS.fullmatch(speaker))


def to_display(speaker: str) -> str:
    """A bare number or letter would not be taken for a speaker."""
    return f"Speaker {speaker}" if regex.fullmatch(r"\d+|[A-Za-z?]", speaker) else speaker


def a_turn_a_line(text: str) -> str:
    """Of the same length.

    >>> a_turn_a_line("Speaker 1: Ready? Speaker 2: Yes.")
    'Speaker 1: Ready?\\nSpeaker 2: Yes.'
    """
    return str(_BEFORE_A_TURN.sub("\n", text))


def tabbed_names(content: str) -> list[str]:
    """Empty unless most lines are a name, a tab and words, with no header above them.

    >>> tabbed_names("Ann Lee\\tReady?\\nBo\\tYes."), tabbed_names("clip1\\tReady?\\nclip2\\tYes.")
    (['Ann Lee', 'Bo'], [])
    """
    lines = [line for line in content.splitlines() if line.strip()]
    labels = [_TABBED.match(line) for line in lines if "\t" in line]
    names = [label["name"] for label in labels if label]
    is_header = bool(names) and names[0].lower() in ("id", "file", "name", "speaker", "task", "worker")
    return names if 2 * len(names) > len(lines) and labels[0] and not is_header else []


def with_tabs_as_labels(content: str) -> str:
    return str(_TABBED.sub(r"[\g<name>]: ", content)) if tabbed_names(content) else content


def with_headings_as_labels(cues: Sequence[list[str]], *, bare: bool) -> list[str]:
    """The lines of all cues. Meetings' tools put a name above each cue's words, in brackets or `bare`.

    >>> with_headings_as_labels([["Ann", "Go."], ["Bo", "No."], ["Ann", "Do."]], bare=True)[:3]
    ['[Ann]:', 'Go.', '[Bo]:']
    """
    found = [_ALONE.fullmatch(lines[0]) if len(lines) > 1 else None for lines in cues]
    names = [each["name"] if each and (bare or not each["bare"]) else "" for each in found]
    counts = Counter(filter(None, names))
    if len(cues) == 1 and (label := _LIKELY.match("".join(cues[0][:1]))) and _needs_no_other(label):
        return [f"[{label['name']}]: {label.string[label.end() :]}", *cues[0][1:]]
    is_headed = counts.total() > 0.9 * len(cues) and 3 * len(counts) <= 2 * len(cues)
    return [
        line
        for name, lines in zip(names, cues, strict=True)
        for line in ([f"[{name}]:", *lines[1:]] if name and is_headed else lines)
    ]


def _needs_no_other(label: "regex.Match[str]") -> bool:
    """A short recording has one cue, so only a full name or an id can show that it has a label."""
    is_full_name = " " in label["name"] and label.string[label.end() :][:1].isupper()
    return is_full_name or bool(regex.fullmatch(r"\S*[\d_]\S*", label["name"]))


def split_speakers(lines: Sequence[str]) -> list[tuple[str, str]]:
    """The speaker and the words of each of a file's lines. A speaker goes on until the next label.

    >>> split_speakers(["Ann: Ready?", "Bo Li: Yes.", "Quite ready."])
    [('Ann', 'Ready?'), ('Bo Li', 'Yes.'), ('Bo Li', 'Quite ready.')]
    >>> split_speakers(["Listen: bring tea.", "And cups."])
    [('', 'Listen: bring tea.'), ('', 'And cups.')]
    """
    speaker, pairs = "", []
    for line, label in zip(lines, _labels(lines), strict=True):
        speaker = label["name"].strip() if label else speaker
        pairs.append((speaker, line[label.end() :] if label else line))
    return pairs


def _labels(lines: Sequence[str]) -> list["regex.Match[str] | None"]:
    """Only the whole file tells "Ann:" from "Listen:". It labels every line, or each turn."""
    certain = [_CERTAIN.match(line) for line in lines]
    loose = [own or _LOOSE.match(line) for own, line in zip(certain, lines, strict=True)]
    likely = [own or _LIKELY.match(line) for own, line in zip(certain, lines, strict=True)]
    spoken = [at for at, line in enumerate(lines) if line.strip()]
    names = [label["name"] for label in loose if label]
    if len(names) > 0.9 * len(spoken) and len(set(names)) < len(names):
        return loose
    # Zoom's names are as people typed them, and some of its cues have none.
    common = {name for name, count in Counter(names).items() if count > 1}
    common = common if 2 * sum(name in common for name in names) > len(spoken) else set()
    sure = [
        label if label and label["name"] in common else own for own, label in zip(certain, loose, strict=True)
    ]
    counts, opening = Counter(label["name"] for label in likely if label), [likely[at] for at in spoken[:3]]
    recurring = sum(count > 1 for count in counts.values())
    is_monologue = recurring and 3 * counts.total() > len(spoken)  # A cue has a label on its first line.
    is_from_the_start = any(opening[:1]) or (any(opening) and recurring)
    if recurring < 2 and not (is_from_the_start and (len(counts) > 1 or is_monologue)):
        return sure
    is_numbered = 2 * sum(map(bool, certain)) > counts.total()

    def is_name(label: "regex.Match[str]") -> bool:
        """A turn starts a sentence, and what follows a colon within one seldom has a capital."""
        if label["name"][0].islower():
            return bool(opening[0] and opening[0]["name"][0].islower())
        if counts[label["name"]] > 1:
            return True
        if is_numbered and " " not in label["name"]:
            return False
        return len(names) == len(spoken) or not label.string[label.end() :][:1].islower()

    return [
        own or (label if label and is_name(label) else None) for own, label in zip(sure, likely, strict=True)
    ]

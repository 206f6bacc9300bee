"""An answer as tokens: each has a form, as it was typed, and a key, by which it is compared.

A word's key is the normalised word. A number, date, price, address, tag or symbol is one token, whose key
keeps its punctuation. No key holds white space, so a text of keys comes apart with `str.split`.
"""

import re
from functools import lru_cache
from itertools import pairwise

import regex

from crowdtext.text.normalising import (
    APOSTROPHES,
    CHARACTER,
    DASHES,
    INVISIBLE,
    LETTER,
    RUN,
    SIGN,
    lower,
    split_words,
)

# It starts the key of a gap mark, such as [inaudible], with which a worker says that they couldn't tell.
UNREAD = "…"

_UNREAD_WORDS = (
    "illegible|illeg|inaudible|unclear|unintelligible|unreadable|indecipherable|undecipherable|indistinct|unk"
    "|gap|unleserlich|unlesbar|unverständlich|unklar|illisible|incompréhensible|ilegible|ininteligible"
    "|ilegível|inaudível|ininteligível|illeggibile|incomprensibile|onleesbaar|onverstaanbaar|oläsligt?"
    "|ohörbart|ulæseligt?|uleselig|epäselvä|nieczytelne|niezrozumiałe|nečitelné|olvashatatlan|okunamadı"
    "|anlaşılmıyor|ilizibil|неразборчиво|нрзб|нерозбірливо|δυσανάγνωστο|غير واضح|غير مقروء|לא ברור|अस्पष्ट"
    "|不明|判読不能|聞き取り不能|听不清|看不清|无法辨认|판독 불가"
)
_GAP_MARK = (
    r"(?i:\[unclear\]\s*\[/unclear\]"
    # With a closing tag, [unclear] surrounds an uncertain word, and is a tag like any other.
    r"|(?!\[unclear\][^\[\]]{1,200}\[/)"
    rf"[\[(<{{（【] ?(?:\.{{2,}}|…|\?+|(?:{_UNREAD_WORDS})[ \d:.?]*) ?[\])>}}）】]"
    r"|(?<!\S)\?{2,}(?!\w)|_{3,})"
)
_TAG = r"\[/?\w[^\[\]\n]{0,40}\]|</?\p{L}[^<>\n]{0,40}(?<! )>|\{\w[^{}\n]{0,40}\}"
_ADDRESS = (
    r"""(?i:(?:https?://|www\.)[^\s<>"]{0,2000}[\w/=]|[a-z0-9][\w.+\-]{0,64}@[\w\-]+(?:\.[\w\-]+)+"""
    r"|[a-z0-9][a-z0-9\-]{0,62}\.(?:com|org|net|edu|gov|io)\b)"
)
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    rf"(?i:(?:{_DAY} {_MONTH}|{_MONTH} {_DAY}),? \d{{4}}|{_DAY} {_MONTH} \d\d"
    r"|\d\d?\.? (?:de )?\p{L}{3,10}\.? (?:de )?(?:1\d|20)\d\d)\b"  # In any language.
)
_SPACED_NUMBER = r"\d{1,3}(?:(?: \d{3}){2,5}|(?:[\u00a0\u202f]\d{3}){1,5})\b"
_FIGURES = rf"[{LETTER}--\d]{{0,20}}\d(?:{LETTER}|\p{{M}})*"
_NUMBER = (
    rf"(?:(?:{SIGN}|(?<={LETTER})[<>≤≥])(?: (?=\p{{Sc}}?\.?\d))?|(?<![\w.)\-])[\-−–~])?(?:\p{{Sc}}-?)?"
    rf"(?:(?<![\w.])\.(?=\d)|[{LETTER}--\d]{{1,20}}[\-/])?{_FIGURES}"
    rf"(?:(?:[.,:–+'’](?=\d)|[\-/]){_FIGURES}|[\-/'’]{LETTER}{{1,2}}(?!{LETTER}))*[%‰°\p{{Sc}}]?"
)
_GRADE = rf"{LETTER}{{1,3}}[+#]{{1,2}}(?!\w)|(?i:[a-fo]|ab)[\-−](?![\w\-])"
_PATCHED_WORD = rf"{RUN}(?:\[\p{{L}}+\]{LETTER}*|-\r?\n{RUN})+"
_SYMBOL = rf"[$%]|(?<=\s)(?:[<>]=?|[+=])(?=\s)|(?=[\p{{S}}--[\p{{ASCII}}{APOSTROPHES}]])\X"
_WORD = rf"{CHARACTER}|{RUN}(?:[{INVISIBLE}]*['{APOSTROPHES}{INVISIBLE}]{RUN})*"
_DOUBTED = rf"\[\??{RUN}\?\]|\({RUN}\?\)|\[\?{RUN}\]|(?>{RUN})(?:\[\?\]|\(\?\))"
_LATIN = "[A-Za-zÀ-ÖØ-öø-ÿ]"
_TOKEN = regex.compile(
    # The usual cases first, for speed.
    rf"(?![ ,;\n])(?:(?P<word>{_LATIN}++(?=[,;:]\s|\.?\s(?!\d)|\.?$|\.?-{_LATIN}++[,;]?\s))"
    r"|(?P<figure>[0-9]++(?=[.,;]?$|[,;]\s))"
    rf"|(?P<unread>{_GAP_MARK})|(?P<word>{_DOUBTED})|(?P<whole>{_TAG}|{_ADDRESS}|{_PATCHED_WORD})"
    rf"|(?P<figure>{_DATE}|{_SPACED_NUMBER}|{_NUMBER}|{_GRADE}|{_SYMBOL})|(?P<word>{_WORD}))",
    regex.V1,
)
# Most answers hold nothing but English letters and punctuation, and part several times as fast.
_MAY_BE_MORE = re.compile(r"""[^A-Za-z \n,;:!'"](?<![.?](?![^ \n]))(?<!-(?=[A-Za-z]))""")
_SIMPLE_WORD = re.compile(r"([A-Za-z]+(?:'[A-Za-z]+)*)")
_DOUBTED_FORM = regex.compile(_DOUBTED, regex.V1)
_SAYS_NOTHING = regex.compile(r"[\s\p{Z}\p{C}.…?_]*")


def split_typed(text: str) -> list[str]:
    """What precedes the first token, then each token and what follows it. Joined, they are the text.

    >>> split_typed("Pay $4.50, Ann!")
    ['', 'Pay', ' ', '$4.50', ', ', 'Ann', '!']
    """
    if not _MAY_BE_MORE.search(text):
        pieces = _SIMPLE_WORD.split(text)
    else:
        edges = [0, *(edge for token in _TOKEN.finditer(text) for edge in token.span()), len(text)]
        pieces = [text[start:end] for start, end in pairwise(edges)]
    return ["", text, ""] if len(pieces) == 1 and not _SAYS_NOTHING.fullmatch(text) else pieces


def to_keys(text: str) -> str:
    """The keys of `split_typed`'s tokens. An answer such as "+" is a token, though in a sentence it is not.

    >>> to_keys("Pay $4.50, Ann!")
    'pay $4.50 ann'
    """
    if not _MAY_BE_MORE.search(text):
        keys = _SIMPLE_WORD.findall(text.lower())
    else:
        keys = [_key(token[0], token.lastgroup) for token in _TOKEN.finditer(text)]
    return " ".join(keys) or ("" if _SAYS_NOTHING.fullmatch(text) else _key(text, "whole"))


@lru_cache(maxsize=100_000)
def keys_within(part: str) -> str:
    """The keys of a part of a text, which may be punctuation alone."""
    return to_keys(part) if part.strip().isalpha() else to_keys(f"z {part} z")[1:-1].strip()


def forms_within(part: str) -> str:
    """The forms of those tokens."""
    return part.strip() if part.strip().isalpha() else " ".join(split_typed(f"z {part} z")[3:-3:2])


def to_plain_keys(text: str) -> str:
    """`to_keys`, but empty for an answer that has nothing to write in plain words, such as an emoji."""
    keys = to_keys(text)
    return keys if keys[:1].isalnum() or split_words(keys) or UNREAD in keys else ""


@lru_cache(maxsize=100_000)
def _key(form: str, kind: str) -> str:
    key = "".join(split_words(lower(form))) if kind == "word" else ""
    return UNREAD * (kind == "unread") + (key or "_".join(lower(form).translate(DASHES).split()) or "_")


def figures_in(text: str) -> list[str]:
    """The forms of the numbers, dates, prices and symbols."""
    return [token[0] for token in _TOKEN.finditer(text) if token.lastgroup == "figure"]


def is_wording(keys: str) -> bool:
    """Whether these are the keys of words alone, rather than of a number, tag, address or symbol."""
    return keys.isalpha() or not (any(map(str.isdigit, keys)) or split_words(keys) != keys.split())


def is_doubted(form: str) -> bool:
    """Whether this token is a word with a mark of doubt, as in "Hooker[?]"."""
    return "?" in form and bool(_DOUBTED_FORM.fullmatch(form))


def is_unread(keys: str) -> bool:
    """Whether these are the keys of gap marks alone."""
    return keys.startswith(UNREAD) and all(key.startswith(UNREAD) for key in keys.split())

"""What a spreadsheet shows for a number or a date, given the cell's format. Month names are English."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|y+|m+|d+|h+|s+|.', re.IGNORECASE)
_DIGITS = ("0", "#", "?")
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
# Each computer shows these in its own way: the short date, and the system's long date and time.
_BY_LOCALE = re.compile(r"mm-dd-yy$|m/d/yy h:mm$|\[\$-(F[48]00|x-sys)")
_exact = Context(prec=700, rounding=ROUND_HALF_UP)

Moment = datetime | date | time | timedelta


def plain(value: float | Moment) -> str:
    """A number to the 15 digits that a spreadsheet keeps, or a date as in ISO 8601."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{Decimal(f'{value:.15g}'):f}"
    return str(value).removesuffix(" 00:00:00")


def shown(value: float | Moment, code: str) -> str | None:
    """None if the format is a rare one, or depends on the computer.

    >>> shown(0.5, "0%"), shown(2134, "00000"), shown(date(1884, 7, 22), "d mmm yyyy")
    ('50%', '02134', '22 Jul 1884')
    """
    if code.lower() in ("general", "@", ""):
        return plain(value)
    if _BY_LOCALE.match(code) or re.search(r"\[[<>=]", code):
        return None
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if not isinstance(value, int | float):
        return _moment(value, sections[0])
    # The sections are for positive numbers, negative ones and zero.
    at = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    at = 0 if "@" in sections[at] else at
    text = _number(abs(value), sections[at])
    return text and ("-" if value < 0 and not at else "") + text.strip()


def _literal(token: str) -> str:
    if token.startswith("[$"):  # A currency, and its locale.
        return token[2:-1].partition("-")[0]
    return "" if token[0] in "[_*" else token.strip('"') if token[0] == '"' else token[-1]


def _number(value: float, tokens: list[str]) -> str | None:
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(plain(value) if each.lower() == "general" else _literal(each) for each in tokens)
    # Scientific notation, a fraction, or a number in thousands.
    if {"e", "E", "/"} & set(tokens) or tokens[places[-1] + 1 :][:1] == [","]:
        return None
    point = tokens.index(".") if "." in tokens else len(tokens)
    whole_places, decimals = [at for at in places if at < point], [at for at in places if at > point]
    exact = Decimal(plain(value)) * 100 ** tokens.count("%")
    whole, _, fraction = f"{_exact.quantize(exact, Decimal(10) ** -len(decimals)):f}".partition(".")
    whole = whole.lstrip("0").zfill(sum(tokens[at] == "0" for at in whole_places))
    fraction = fraction.rstrip("0").ljust(sum(tokens[at] == "0" for at in decimals), "0")
    parts = ["" if token in _DIGITS else _literal(token) for token in tokens]
    if commas := [at for at in range(places[0], min(point, places[-1])) if tokens[at] == ","]:
        whole = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)
        parts = ["" if at in commas else part for at, part in enumerate(parts)]
    for at in reversed(whole_places[1:]):
        whole, parts[at] = whole[:-1], whole[-1:]
    first = whole_places[0] if whole_places else point
    parts[first] = whole + parts[first]
    for at, digit in zip(decimals, fraction, strict=False):
        parts[at] = digit
    return "".join(parts)


def _moment(value: Moment, tokens: list[str]) -> str | None:
    codes = [token.lower() for token in tokens]
    if isinstance(value, timedelta) or {"0", "e", "b", "a", "mmmmm"} & set(codes):
        return _duration(value, "".join(codes))
    if isinstance(value, time):
        value = datetime.combine(date(1899, 12, 31), value)
    elif not isinstance(value, datetime):
        value = datetime.combine(value, time())
    hour = (value.hour - 1) % 12 + 1 if "am/pm" in codes else value.hour
    month, day = _MONTHS.split()[value.month - 1], _DAYS.split()[value.weekday()]
    texts = {"mmm": month[:3], "mmmm": month, "ddd": day[:3], "dddd": day, "yyyy": str(value.year)}
    texts |= {"yy": f"{value.year % 100:02}", "am/pm": "AM" if value.hour < 12 else "PM"}
    numbers = {"m": value.month, "d": value.day, "h": hour, "s": value.second}
    units = [at for at, code in enumerate(codes) if code[0] in "ymdhs"]
    parts = [texts.get(code) or _literal(token) for code, token in zip(codes, tokens, strict=True)]
    letters = f" {''.join(codes[at][0] for at in units)} "
    for at, before, letter, after in zip(units, letters, letters[1:], letters[2:], strict=False):
        if codes[at] in texts:
            continue
        if letter == "y":
            return None
        is_minutes = letter == "m" and (before == "h" or after == "s")
        parts[at] = str(value.minute if is_minutes else numbers[letter]).zfill(len(codes[at]))
    return "".join(parts)


def _duration(value: Moment, code: str) -> str | None:
    if not isinstance(value, timedelta) or code not in ("[h]:mm:ss", "[h]:mm") or value.days < 0:
        return None
    minutes, seconds = divmod(round(value.total_seconds()), 60)
    return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if code.endswith("s") else "")

"""When an answer was submitted, as tools and spreadsheets write it."""

import re

import pandas as pd

_EPOCH = r"\d{9,13}(?:\.\d*)?"
_SPREADSHEET_DAYS, _DAYS_TO_1970 = r"[3-6]\d{4}(?:\.\d*)?", 25569
_DATE = r"\d{4}|\d[/.-]\d\d?[/.-]\d"
_DAY_AND_MONTH = r"^(\d\d?)([/.-])(\d\d?)[/.-]"
# MTurk writes Pacific time, by names that pandas doesn't know.
_ZONES = {r"\bPST\b": "-0800", r"\bPDT\b": "-0700"}


def seconds(times: "pd.Series[str]", *, day_first: bool = False) -> "pd.Series[float]":
    """Since 1970, and NaN for what is no date, such as the time that an answer took.

    >>> seconds(pd.Series(["Thu Jan 01 00:00:09 PST 1970", "1700000000", "00:35"])).tolist()
    [28809.0, 1700000000.0, nan]
    """
    is_number = times.str.fullmatch(r"[\d.]+") & (times.str.count(r"\.") < 2)
    dates = times.where(times.str.contains(_DATE) & ~is_number, "")
    dates = dates.str.replace(_DAY_AND_MONTH, r"\3/\1/" if day_first else r"\1/\3/", regex=True)
    for name, offset in _ZONES.items():
        dates = dates.str.replace(name, offset, regex=True)
    parsed = pd.to_datetime(dates, format="mixed", utc=True, errors="coerce")
    counted = times.where(times.str.fullmatch(_EPOCH)).astype(float)
    days = times.where(times.str.fullmatch(_SPREADSHEET_DAYS)).astype(float)
    counted = counted.fillna((days - _DAYS_TO_1970) * 24 * 3600)
    return (parsed - pd.Timestamp(0, tz="UTC")).dt.total_seconds().fillna(counted)


def day_orders(times: "pd.Series[str]") -> list[bool]:
    """The values of `day_first` that fit dates such as 01/02/2024. Both do if none of them tells."""
    parts = [found for time in times.unique() if (found := re.match(_DAY_AND_MONTH, time))]
    if any(int(each[1]) > 12 or each[2] == "." for each in parts):
        return [True]
    return [False] if not parts or any(int(each[3]) > 12 for each in parts) else [False, True]


def is_earlier(time: str, other: str) -> bool:
    """False if either is unknown."""
    return bool(time and other and seconds(pd.Series([time, other])).diff().iloc[1] > 0)

"""A number as a spreadsheet's format means it: dates in ISO 8601, and any other to 15 digits, with its unit."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

# In a format: quoted text, an escaped character, padding, and a colour or a locale in brackets
_LITERAL = re.compile(r'"[^"]*"|\\.|[_*].|\[(?![hms]+\])[^\]]*\]', re.IGNORECASE)
_UNIT = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|[_*].|\[[^\]]*\]|([$€£¥ ])')
_DIGITS = re.compile(r"(?i)[#0?][#0?,.]*|general")
_SCALED = re.compile("[#0?],(?![#0?])")  # a comma at the end divides the number by a thousand
_DAY = 86_400  # seconds
_DAY_AFTER_THE_LAST = 2_958_466  # the year 10000
_FALSE_LEAP_DAY = 60  # Excel counts 29 February 1900, which there never was


class _Format(NamedTuple):
    code: str  # less its literal text, in lower case
    before: str = ""  # the text that it puts before a number
    after: str = ""


def shown(number: float, code: str, *, from_1904: bool = False) -> str:
    first_section = code[:200].partition(";")[0]
    code, before, after = _parsed(first_section)
    if re.search("[ymdhs]", code) and 0 <= number < _DAY_AFTER_THE_LAST:
        return _as_time(number, code, from_1904)
    if "%" in code:
        return f"{number * 100:.13g}%"
    if re.fullmatch("0{2,20}", code) and number.is_integer():  # a postcode or an account
        return f"{number:0{len(code)}.0f}"
    digits = f"{abs(number):.15g}"
    if number.is_integer() and abs(number) < 1e16:
        digits = f"{abs(number):.0f}"
    text = f"{before}{digits}{after}"
    if number < 0:
        text = f"-{text}"
    return text.strip()


def _as_time(days: float, code: str, from_1904: bool) -> str:
    seconds = round(days * _DAY, 3)
    has_clock = re.search("[hs]", code)
    if "[" in code or (days < 1 and has_clock):  # a length of time, or a time of day
        return f"{int(seconds // 3600):02}:{int(seconds // 60 % 60):02}:{seconds % 60:06.3f}".removesuffix(".000")
    if from_1904:
        start = datetime(1904, 1, 1)
    elif days < _FALSE_LEAP_DAY:
        start = datetime(1899, 12, 31)
    else:
        start = datetime(1899, 12, 30)
    moment = start + timedelta(seconds=min(seconds, (datetime.max - start).days * _DAY))
    date = moment.date().isoformat()
    clock = moment.time().isoformat("milliseconds").removesuffix(".000")
    if not has_clock:
        return date
    if re.search("[yd]", code):
        return f"{date} {clock}"
    return clock


@lru_cache(maxsize=256)
def _parsed(code: str) -> _Format:
    bare = _LITERAL.sub("", code).lower().replace("general", "")
    # A digit in quotes is no digit. The literal text is blanked, so that all else keeps its place.
    sides = _DIGITS.split(_LITERAL.sub(lambda literal: "\0" * len(literal[0]), code))
    if len(sides) != 2 or _SCALED.search(bare):  # the unit would be wrong for the whole number
        return _Format(bare)
    before, after = code[: len(sides[0])], code[len(code) - len(sides[1]) :]
    return _Format(bare, _unit_in(before), _unit_in(after))


def _unit_in(side: str) -> str:
    return "".join(map("".join, _UNIT.findall(side)))

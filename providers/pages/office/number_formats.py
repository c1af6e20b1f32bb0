"""A number as a spreadsheet's format means it: dates in ISO 8601, and any other to 15 digits, with its sign and unit.

The libraries for these formats give what is on the screen, which is rounded and in the author's language. So this only
picks the format's section, and takes the text around the digits from that (ECMA-376, part 1, 18.8.31).
"""

import operator
import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

# A file gives these formats only by their numbers. Of each, as much is here as `shown` needs.
BUILT_IN = {
    9: "0%", 10: "0%", 22: "yh", 45: "ms", 46: "[h]", 47: "ms", 49: "@", **dict.fromkeys((18, 19, 20, 21, 32, 33), "h"),
    **dict.fromkeys((*range(14, 18), *range(27, 32), 34, 35, 36, *range(50, 59)), "y"),
    **dict.fromkeys(range(37, 41), "0;(0)"), **dict.fromkeys(range(5, 9), "$0;($0)"),
}  # fmt: skip
_LONGEST_CODE = 255
_TOKEN = re.compile(r'(?is)"[^"]*"?|\\.|[_*].|\[[^\]]*\]|general|e[+-](?=[0#])|am/pm|a/p|.')
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne,
}  # fmt: skip
_OF_TIME = re.compile(r"(?i)[ymdhs]|\[[hms]+\]|am/pm|a/p")
_DIGITS = ("0", "#", "?", "general", "@")
_NO_SIGN = re.compile(r"[\s$€£¥₹]")
_DAY = 86_400  # seconds
_DAY_AFTER_THE_LAST = 2_958_466  # the year 10000
_FALSE_LEAP_DAY = 60  # Excel counts 29 February 1900, which there never was


class _Section(NamedTuple):
    condition: tuple[str, float] | None = None
    time: str = ""  # its letters for a date or a time
    has_digits: bool = False
    is_for_text: bool = False
    before: str = ""  # the text that it puts before the digits
    after: str = ""
    scale: float = 1
    template: tuple[str, ...] = ()  # of a whole number with leading zeros, or with signs among its digits
    hides_zero: bool = False


def shown(number: float, code: str, *, from_1904: bool = False) -> str:
    """It is empty if the format shows nothing of this number."""
    sections = [section for section in _sections_of(code) if not section.is_for_text] or _sections_of("General")
    section = _section_for(number, sections)
    if section.time:
        if 0 <= number < _DAY_AFTER_THE_LAST:
            return _as_time(number, section.time, from_1904)
        if -_DAY_AFTER_THE_LAST < number < 0 and not re.search("[yd]", section.time):
            return "-" + _as_time(-number, f"[{section.time}", from_1904)
        return plain(number)
    digits = ""
    if section.has_digits:
        digits = _filled(abs(number), section.template) or plain(abs(number) * section.scale)
    if (
        number == 0 and len(sections) > 2 and section.before.endswith(("-", "–")) and section.hides_zero
    ):  # the dash of an accountant's format stands for it
        digits = ""
    text = f"{section.before}{digits}{section.after}".strip()
    if number < 0 and digits and not _has_its_own_sign(section, sections[0]):
        return f"-{text}"
    return text


def shown_text(text: str, code: str) -> str:
    """The fourth section is for text, and so is one with an `@`."""
    sections = _sections_of(code)
    section = sections[-1]
    if not (section.is_for_text or len(sections) > 3):
        return text
    return f"{section.before}{text * section.is_for_text}{section.after}"


def plain(number: float) -> str:
    if number.is_integer() and abs(number) < 1e16:
        return f"{number + 0:.0f}"
    return f"{number:.15g}"


def _section_for(number: float, sections: list[_Section]) -> _Section:
    """With no conditions of their own, they are for positive numbers, for negative ones, and for zero."""
    usual = [(">=", 0.0), ("<", 0.0)]
    if len(sections) > 2:
        usual[0] = (">", 0.0)
    for section, default in zip(sections[:-1], usual, strict=False):
        comparison, bound = section.condition or default
        if _COMPARISONS[comparison](number, bound):
            return section
    return sections[:3][-1]


def _has_its_own_sign(section: _Section, first: _Section) -> bool:
    """Such as brackets, "Cr" or an arrow. A colour is no sign, since the text has none."""
    is_for_negatives = section is not first and section.condition is None and first.condition is None
    if section.condition is not None:
        is_for_negatives = section.condition[0] in ("<", "<=") and section.condition[1] <= 0
    own = _NO_SIGN.sub("", section.before + section.after)
    if section is first:
        return is_for_negatives and re.search("[-−(]", own) is not None
    return is_for_negatives and own not in _NO_SIGN.sub("", first.before + first.after)


def _filled(number: float, template: tuple[str, ...]) -> str:
    """For a postcode, an account or a telephone number."""
    if not (template and number.is_integer() and number < 1e16):
        return ""
    digits = list(f"{number:.0f}")
    filled = []
    for part in reversed(template):
        if part not in ("0", "#"):
            filled.append(part)
        elif digits:
            filled.append(digits.pop())
        elif part == "0":
            filled.append("0")
    return "".join([*digits, *reversed(filled)]).lstrip(" -")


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
def _sections_of(code: str) -> list[_Section]:
    tokens: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:_LONGEST_CODE] or "General"):
        if token == ";":
            tokens.append([])
        else:
            tokens[-1].append(token)
    return list(map(_section_of, tokens[:4]))


def _section_of(tokens: list[str]) -> _Section:
    condition = None
    for token in tokens:
        if found := _CONDITION.fullmatch(token):
            condition = found[1], float(found[2])
    time = "".join(filter(_OF_TIME.fullmatch, tokens)).lower()
    if time:
        return _Section(condition, time)
    places = [at for at, token in enumerate(tokens) if token.lower() in _DIGITS]
    if not places:
        has_only_a_colour = bool(tokens) and all(token.startswith("[") for token in tokens)
        return _Section(condition, has_digits=has_only_a_colour, before="".join(map(_text_of, tokens)))

    start, end = places[0], places[-1] + 1
    if tokens[start - 1 : start] == ["."]:
        start -= 1
    scale = 100.0 ** tokens.count("%")
    # Each comma after the digits divides by a thousand. A fraction's denominator may be fixed, as in `# ?/8`.
    while end < len(tokens) and tokens[end] in (",", ".", "/", *"123456789"):
        if tokens[end] == ",":
            scale /= 1000
        end += 1
    inner = tokens[start:end]
    # A point that is only text still reads as one, as in `0\.0,"万"`. With more of them, the digits are a code.
    points = [at for at, token in enumerate(inner) if token in ("\\.", '"."')]
    if len(points) == 1 and "." not in inner:
        scale /= 10 ** sum(token in _DIGITS for token in inner[points[0] :])
    template: tuple[str, ...] = ()
    is_a_code = {".", ",", "/", "?", "@", "%"}.isdisjoint(tokens) and not re.search("(?i)e[+-]|general", "".join(inner))
    if is_a_code and len(inner) > 1:
        template = tuple(map(_text_of, inner))
    before, after = ("".join(map(_text_of, side)) for side in (tokens[:start], tokens[end:]))
    return _Section(condition, "", True, "@" in tokens, before, after, scale, template, "0" not in inner)


def _text_of(token: str) -> str:
    if token.startswith('"'):
        return token.strip('"')
    if token.startswith("\\"):
        return token[1:]
    if token.startswith("[$"):  # a currency, and then a locale
        return token[2:-1].partition("-")[0]
    if token[0] in "_*[":  # padding, a colour or a condition
        return ""
    return token

"""Telling the values in a table from its words."""

import re

from .fragments import Fragment, unmarked

_FIGURE = re.compile(
    r"[(\[<>≤≥~±+−–-]{0,3} ?[$€£¥]? ?[−–-]?[.,]?\d[\d.,:/–−-]*+(?: \d{3}\b[\d.,]*+)* ?"
    r"(?:%|[$€£¥])?[)\]]?(?:[*†‡]+|\^\w+)?"
    r"|[—–−-]{1,3}|\.{1,3}|…|[Nn]/?[Aa]|n\.a\.|[*†‡#]"
)
_YEAR = re.compile(r"(?:19|20)\d\d(?:[–/-]\d{2,4})?(?:[*†‡]+|\^\w+)?")
_LONGEST = 40


def is_a_value(text: str) -> bool:
    """A number, or a sign that there is none."""
    return len(text) < _LONGEST and _FIGURE.fullmatch(unmarked(text)) is not None


def is_a_figure(fragment: Fragment) -> bool:
    return bool(fragment.words) and all(map(is_a_value, fragment.words[:20]))


def is_an_amount(fragment: Fragment) -> bool:
    """As against a year, which may as well name a column."""
    return is_a_figure(fragment) and not _YEAR.fullmatch(unmarked(fragment.words[0]))

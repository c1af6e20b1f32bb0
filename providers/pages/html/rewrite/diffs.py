"""Code that shows a change by colour or by a stroke is written as a diff, since both versions at once would mislead.

Until `unified`, each removed or added run stands between control characters, which the parser lets no page have.
"""

import re

from ..text_cache import cached_by_text
from ..tree import Element

_MARKS = {"-": ("\x01", "\x02"), "+": ("\x03", "\x04")}
_REMOVED, _ADDED = re.compile("\x01[^\x02]*\x02"), re.compile("\x03[^\x04]*\x04")
_ANY_MARK = re.compile("[\x01-\x04]")
SIGN_BY_TAG = {"del": "-", "s": "-", "ins": "+"}
_BY_WORD = {
    **dict.fromkeys("del delete deleted deletion remove removed minus".split(), "-"),
    **dict.fromkeys("ins insert inserted insertion add added addition plus".split(), "+"),
}
# A highlighter may call an operator "plus" or a keyword "delete". Only these words need no other beside them.
_PLAIN_WORDS = frozenset("deleted deletion removed inserted insertion added addition".split())
_OF_A_LINE = frozenset("diff line highlight highlighted".split())


def sign_of(element: Element | None) -> str | None:
    """Return "-" for an element that holds removed code, and "+" for one that holds added code."""
    if element is None:
        return None
    if element.tag in SIGN_BY_TAG:
        return SIGN_BY_TAG[element.tag]
    said, names = element.get("data-diff", ""), element.get("class", "")
    if said in _MARKS:
        return said
    if said:
        names += f" diff {said}"
    return sign_in(names)


@cached_by_text
def sign_in(names: str) -> str | None:
    """Return the sign that an element's classes stand for."""
    words = re.findall("[a-z]+", re.sub("(?=[A-Z])", " ", names[:200]).lower())
    is_of_a_line = not _OF_A_LINE.isdisjoint(words)
    for word in words:
        if word in _PLAIN_WORDS or (is_of_a_line and word in _BY_WORD):
            return _BY_WORD[word]
    return None


def marked(text: str, sign: str) -> str:
    """Mark each line of the text. Marks inside it only stress a part of the same change, and go."""
    opening, closing = _MARKS[sign]
    lines = _ANY_MARK.sub("", text).split("\n")
    marked_lines = []
    for index, line in enumerate(lines):
        # A line end at the edge of the text only ends or starts a line that is not changed.
        is_an_edge = not line and len(lines) > 1 and index in (0, len(lines) - 1)
        if not is_an_edge:
            line = f"{opening}{line}{closing}"
        marked_lines.append(line)
    return "\n".join(marked_lines)


def has_marks(text: str) -> bool:
    return _ANY_MARK.search(text) is not None


def versions(text: str) -> tuple[str, str]:
    """Return the text as it was, and as it is now."""
    return _ANY_MARK.sub("", _ADDED.sub("", text)), _ANY_MARK.sub("", _REMOVED.sub("", text))


def unified(text: str) -> str:
    lines = [pair for line in text.rstrip("\n").split("\n") for pair in _signed(line)]
    if all(line.startswith(sign) for sign, line in lines if sign != " "):  # the page has written the signs itself
        return "\n".join(line for _, line in lines)
    signed = (sign + line for sign, line in lines)
    return "\n".join("" if line == " " else line for line in signed)


def _signed(line: str) -> list[tuple[str, str]]:
    if not has_marks(line):
        return [(" ", line)]
    old, new = versions(line)
    both = ("-", old), ("+", new)
    return [(sign, version) for sign, version in both if version.strip() or _MARKS[sign][0] in line]

"""The signs without which no Markdown has an image, a link, a definition or raw HTML. This file parses nothing.

They are `](`, `]:`, and a `<` that could start a tag or an autolink. A link by reference needs a definition.
"""

import re

from ...rules.edits import Edit, edited

# The second form is an address, as in `<1@a.example>`.
AFTER_A_LIVE_ANGLE = r"[A-Za-z/!?]|[^\s<>@]*+@"
SIGN = re.compile(rf"\][(:]|<(?={AFTER_A_LIVE_ANGLE})")
_ESCAPE_OR_SIGN = re.compile(rf"\\[\\<]|{SIGN.pattern}")


def defused(text: str) -> str:
    """Return it with no sign left, so that neither it nor any start of it is live. It grows by half at most."""
    return edited(text, defusing_edits(text))


def defusing_edits(text: str) -> list[Edit]:
    """Code gets its backslashes too, since it is what cannot be trusted to stay code."""
    places = [sign.end() - 1 for sign in _ESCAPE_OR_SIGN.finditer(text) if not sign[0].startswith("\\")]
    return [Edit(place, place, "\\") for place in places]


def room_before_defusing(limit: int) -> int:
    """Return how many characters are sure to fit in `limit` once they are defused."""
    return max(limit * 2 // 3, 1)

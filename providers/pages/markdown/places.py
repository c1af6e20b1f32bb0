"""Offsets are known only once the text is whole. Until then, a numbered place stands for each heading and anchor."""

import re

PLACE = re.compile("\x1a([0-9]+)\x1b")
CUT_PLACE = re.compile("\x1a[0-9]*$")


def place(number: int) -> str:
    return f"\x1a{number}\x1b"


def split_off_places(line: str) -> tuple[str, str]:
    """Return its places, and the rest. A place only tells a line, so it may move to the start of that."""
    if "\x1a" not in line:
        return "", line
    return "".join(found[0] for found in PLACE.finditer(line)), PLACE.sub("", line)

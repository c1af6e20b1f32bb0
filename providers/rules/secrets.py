"""Finding a credential in text, as an origin might echo it: in any case, and escaped for JSON, URLs, HTML or Markdown.

This stops an accident. An origin that holds a credential and wants to leak it can always disguise it.
"""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

from pinned_http import Error

T = TypeVar("T")

REDACTED = "[redacted]"
# Anything shorter would match ordinary text all the time. Below WHOLE_WORD, only a word on its own counts.
SHORTEST, WHOLE_WORD = 4, 8
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"}


class Scrubber:
    __slots__ = ("values",)

    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values = frozenset(values)

    def plus(self, values: Iterable[str]) -> "Scrubber":
        return Scrubber(self.values.union(values))

    def finds(self, text: str) -> bool:
        return bool(self.values) and _pattern(self.values).search(text) is not None

    def text(self, text: str, stand_in: Callable[[str], str] = lambda _: REDACTED) -> str:
        return _pattern(self.values).sub(lambda match: stand_in(match[0]), text) if self.values else text

    def json(self, value: T) -> T:
        """Scrub every string in lists and dictionaries."""
        return self._walk(value) if self.values else value

    def error(self, error: Error) -> None:
        error.args = (self.text(error.message),)
        error.detail = {**self.json(error.detail), "reason": error.reason}

    def _walk(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._walk(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._walk(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def __repr__(self) -> str:
        return f"<Scrubber of {len(self.values)} values>"


def _parts(value: str) -> Iterator[str]:
    """The value, and each part of it that is as good as the whole."""
    yield value
    if match := re.fullmatch(r"([A-Za-z-]+) +(\S+)", value):
        yield match[2]
        if match[1].lower() == "basic":
            try:
                user, _, password = b64decode(match[2]).decode("latin-1").partition(":")
            except ValueError:
                return
            # Many services take the key as the user name, with a filler such as "X" for a password.
            yield from (f"{user}:{password}", password if len(password) >= SHORTEST else user)
    yield from re.findall(rf'=\s*"?([^\s;,"]{{{WHOLE_WORD},}})', value)


def _spellings(char: str) -> str:
    if char.isascii() and char.isalnum():
        return char
    utf8, code = char.encode(errors="replace"), ord(char)
    forms = [char, f"\\{char}", utf8.decode("latin-1"), "".join(f"%{byte:02x}" for byte in utf8), f"\\u{code:04x}"]
    forms += [_ENTITIES.get(char, char), "+" if char == " " else char]
    return f"(?:{'|'.join(map(re.escape, sorted(set(forms), key=len, reverse=True)))}|&#0*{code};|&#x0*{code:x};)"


@lru_cache(maxsize=64)
def _pattern(values: frozenset[str]) -> re.Pattern[str]:
    parts = {part for value in values for part in _parts(value) if len(part) >= SHORTEST}
    parts |= {
        b64encode(part.encode(errors="replace")).decode().rstrip("=") for part in parts if len(part) >= WHOLE_WORD
    }
    choices = []
    for part in sorted(parts, key=lambda part: (-len(part), part)):
        spelled = "".join(map(_spellings, part))
        choices.append(spelled if len(part) >= WHOLE_WORD else f"(?<![a-z0-9]){spelled}(?![a-z0-9])")
    return re.compile("|".join(choices) or "(?!)", re.IGNORECASE)

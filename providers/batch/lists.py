"""URLs as people type them, and lists of them as people save them."""

import csv
import io
import re
from collections.abc import Iterator
from typing import BinaryIO

from pinned_http import ConfigError

_INVISIBLE = " \t\r\n\x1a\u00a0\u200b\u200e\u200f\u2060\ufeff"
# A scheme, as against a host with a port, or a user with a password.
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:(?![0-9]+(?:[/?#]|$))")
_COLUMN_NAMES = ("url", "urls", "link", "links", "address", "website")


def typed_url(text: str) -> str:
    """A bare host means https."""
    text = text.strip(_INVISIBLE)
    return text if _SCHEME.match(text) or not text else f"https://{text.removeprefix('//')}"


def urls_in(file: BinaryIO, name: str) -> Iterator[str]:
    """One URL a line. Blank lines, `#` comments, a column heading and a spreadsheet's quotes are passed over."""
    lines = io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape", newline=None)
    first = True
    try:
        for number, line in enumerate(lines, 1):
            if re.search("[\0\udc80-\udcff]", line) and not line.lstrip(" \t").startswith("#"):
                raise ConfigError(f"{name}, line {number}, is not UTF-8 text; save the list as UTF-8")
            text = line.strip(_INVISIBLE)
            if text[:1] == '"' == text[-1:] and len(text) < 100_000:
                text = next(csv.reader([text]))[0].strip(_INVISIBLE)
            if text and not text.startswith("#"):
                if not (first and text.lower() in _COLUMN_NAMES):
                    yield typed_url(text)
                first = False
    finally:
        lines.detach()

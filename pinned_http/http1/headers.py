"""Header fields in both directions. No caller's text can add a field or a line."""

import re
from binascii import b2a_base64
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar, overload
from urllib.parse import unquote_to_bytes

from ..errors import Refused
from ..guard.url import URL

T = TypeVar("T")
HeaderInput = Mapping[str, str] | Iterable[tuple[str, str]]

TOKEN = re.compile(r"[-!#$%&'*+.^_`|~0-9a-zA-Z]+")
_NOT_IN_VALUE = re.compile(r"[^\t\x20-\x7e\x80-\xff]")
_OURS = {
    "host": "it always comes from the URL",
    "content-length": "it comes from the body",
    "transfer-encoding": "it comes from the body",
    "upgrade": "the client speaks only HTTP/1.1",
}


class Headers(Mapping[str, str]):
    """Read-only and case-insensitive. Repeated fields are joined with a comma; `get_all` keeps them apart.

    Bytes are read as Latin-1, so each character is one byte of the wire.
    """

    __slots__ = ("_joined", "pairs")

    def __init__(self, fields: HeaderInput = ()) -> None:
        self.pairs: tuple[tuple[str, str], ...] = tuple(fields.items() if hasattr(fields, "items") else fields)
        self._joined = {name.lower(): value for name, value in self.pairs}
        if len(self._joined) < len(self.pairs):
            grouped: dict[str, list[str]] = {}
            for name, value in self.pairs:
                grouped.setdefault(name.lower(), []).append(value)
            self._joined = {name: ", ".join(values) for name, values in grouped.items()}

    @classmethod
    def checked(cls, fields: HeaderInput | None) -> "Headers":
        """A caller's fields, fit to send. Anything else is refused, without showing the value."""
        pairs = (
            fields.pairs if isinstance(fields, Headers) else fields.items() if isinstance(fields, Mapping) else fields
        )
        return cls([_checked(name, value) for name, value in pairs or ()])

    def get_all(self, name: str) -> list[str]:
        name = name.lower()
        return [value for key, value in self.pairs if key.lower() == name] if name in self._joined else []

    @overload
    def get(self, name: str, /) -> str | None: ...
    @overload
    def get(self, name: str, /, default: T) -> str | T: ...
    def get(self, name: str, /, default: object = None) -> object:
        return self._joined.get(name.lower(), default)  # the inherited one raises and catches for each miss

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name.lower() in self._joined

    def __getitem__(self, name: str) -> str:
        return self._joined[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._joined)

    def __len__(self) -> int:
        return len(self._joined)

    def __repr__(self) -> str:
        return f"<Headers {', '.join(self)}>"  # values may be credentials


def basic(user: bytes, password: bytes) -> str:
    return "Basic " + b2a_base64(user + b":" + password, newline=False).decode()


def basic_for(url: URL) -> str:
    """The `Authorization` value that a URL's userinfo stands for."""
    return basic(unquote_to_bytes(url.username), unquote_to_bytes(url.password))


def _checked(name: object, value: object) -> tuple[str, str]:
    if not isinstance(name, str) or not TOKEN.fullmatch(name):
        raise Refused("a header name is empty, or holds a space, colon, CR, LF or the like", reason="invalid_header")
    if why := _OURS.get(name.lower()):
        raise Refused(f"the {name} header cannot be set: {why}", reason="reserved_header", header=name)
    if not isinstance(value, str):
        raise Refused(f"the {name} header must be a string", reason="invalid_header", header=name)
    if _NOT_IN_VALUE.search(value):
        why = "holds a CR, an LF, another control character, or a character outside Latin-1"
        raise Refused(f"the {name} header {why}", reason="invalid_header", header=name)
    return name, value.strip(" \t")

"""Header fields in both directions. No caller's text can add a field or a line."""

import re
from binascii import b2a_base64
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote_to_bytes

from ..errors import Refused
from ..guard.url import URL

Pairs = tuple[tuple[str, str], ...]
HeaderInput = Mapping[str, str] | Iterable[tuple[str, str]]

TOKEN = re.compile(r"[-!#$%&'*+.^_`|~0-9a-zA-Z]+")
_NOT_IN_VALUE = re.compile(r"[^\t\x20-\x7e\x80-\xff]")
_FIELD = re.compile(r"\n([^:\r]++):[ \t]*+([^\r]*[^\r \t]|)")
# With these a caller could ask for a host that was not vetted, or smuggle a second request inside the first.
_RESERVED = {
    "host": "it always comes from the URL",
    "content-length": "it comes from the body",
    "transfer-encoding": "it comes from the body",
    "upgrade": "the client speaks only HTTP/1.1",
}


class Headers(Mapping[str, str]):
    """Headers are read-only, and ignore case. Repeated fields are joined with a comma; `get_all` keeps them apart.

    Bytes are read as Latin-1, so each character is one byte of the wire.
    """

    __slots__ = ("_fields", "_index")

    def __init__(self, fields: HeaderInput = ()) -> None:
        # Speed: a reply's head is split and indexed on first use. Doing both at once costs a small request 8%.
        self._fields: Pairs | bytes = tuple(fields.items() if hasattr(fields, "items") else fields)
        self._index: dict[str, list[str]] | None = None

    @classmethod
    def checked(cls, fields: HeaderInput | None) -> "Headers":
        """Return a caller's fields if they are fit to send. Anything else is refused, without showing the value."""
        pairs = fields.pairs if isinstance(fields, Headers) else cls(fields or ()).pairs
        return cls([_checked(name, value) for name, value in pairs])

    @property
    def pairs(self) -> Pairs:
        """Each field's name and value, in order and as they were spelled."""
        if isinstance(fields := self._fields, bytes):
            fields = self._fields = _split(fields)
        return fields

    @property
    def _by_name(self) -> dict[str, list[str]]:
        if self._index is None:
            index: dict[str, list[str]] = {}
            for name, value in self.pairs:
                index.setdefault(name.lower(), []).append(value)
            self._index = index
        return self._index

    def get(self, name: str, /, default: Any = None) -> Any:
        return super().get(name, default)

    def get_all(self, name: str) -> list[str]:
        """Return each value that the name has, in order."""
        return list(self._by_name.get(name.lower(), ()))

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name.lower() in self._by_name

    def __getitem__(self, name: str) -> str:
        return ", ".join(self._by_name[name.lower()])

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def __repr__(self) -> str:
        return f"<Headers {', '.join(self)}>"  # values may be credentials


def headers_of(head: bytes) -> Headers:
    """Return the fields of a tidy head that h11 has accepted."""
    headers = Headers()
    headers._fields = head
    return headers


def basic_for(url: URL) -> str:
    """Return the `Authorization` value that a URL's userinfo stands for."""
    return "Basic " + b2a_base64(unquote_to_bytes(f"{url.username}:{url.password}"), newline=False).decode()


def _split(head: bytes) -> Pairs:
    """Split a head into fields. If it gives several lengths, h11 has found them equal, and one is kept."""
    pairs = _FIELD.findall(head.decode("latin-1"))
    if "," in (lengths := ",".join([value for name, value in pairs if name.lower() == "content-length"])):
        pairs = [pair for pair in pairs if pair[0].lower() != "content-length"]
        pairs.append(("Content-Length", lengths.partition(",")[0].strip()))
    return tuple(pairs)


def _checked(name: object, value: object) -> tuple[str, str]:
    if not isinstance(name, str) or not TOKEN.fullmatch(name):
        raise Refused("a header name is empty, or holds a space, colon, CR, LF or the like", reason="invalid_header")
    if why := _RESERVED.get(name.lower()):
        raise Refused(f"the {name} header cannot be set: {why}", reason="reserved_header", header=name)
    if not isinstance(value, str):
        raise Refused(f"the {name} header must be a string", reason="invalid_header", header=name)
    if _NOT_IN_VALUE.search(value):
        why = "holds a CR, an LF, another control character, or a character outside Latin-1"
        raise Refused(f"the {name} header {why}", reason="invalid_header", header=name)
    return name, value.strip(" \t")

"""The URL standard's host parser. What it returns is the only spelling of a host that any rule sees."""

import re
import unicodedata
from urllib.parse import unquote

from ..errors import Refused
from .addresses import parse_address, spell

_FORBIDDEN = re.compile(r"[\x00-\x20#%/:<>?@\[\\\]^|\x7f]")
_NUMERIC = re.compile(r"[0-9]+|0x[0-9a-f]*")


def invalid_url(cause: str) -> Refused:
    return Refused(f"invalid URL: {cause}", reason="invalid_url")


def parse_host(text: str) -> str:
    """Return a lower-case ASCII name, or an address without brackets."""
    if text.startswith("["):
        if not text.endswith("]") or "%" in text or ":" not in text:
            raise invalid_url("the host is not a valid IPv6 address")
        return _literal(text[1:-1], "IPv6")
    name = unquote(text)
    name = name.lower() if name.isascii() else _to_ascii(name)
    if not name:
        raise invalid_url("there is no host")
    if _FORBIDDEN.search(name):
        raise invalid_url("the host holds a character that no host may hold")
    return _literal(name, "IPv4") if is_address(name) else name


def is_address(host: str) -> bool:
    """A host that ends in a number is an address or is invalid. As a name, a resolver might still read it as one."""
    return ":" in host or _NUMERIC.fullmatch(host.removesuffix(".").rpartition(".")[2]) is not None


def _literal(text: str, kind: str) -> str:
    try:
        return spell(parse_address(text))
    except Refused:
        raise invalid_url(f"the host is not a valid {kind} address") from None


def _to_ascii(name: str) -> str:
    import idna

    try:
        labels = idna.uts46_remap(name, std3_rules=False).split(".")
        labels = [idna.ulabel(label) if label.startswith("xn--") else label for label in labels]
        if any(unicodedata.bidirectional(char) in ("R", "AL", "AN") for char in "".join(labels)):
            for label in filter(None, labels):  # RFC 5893: one right-to-left label binds them all
                idna.check_bidi(label, check_ltr=True)
        return ".".join(label if label.isascii() else idna.alabel(label).decode() for label in labels)
    except ValueError:
        raise invalid_url("the host is not a valid international name") from None

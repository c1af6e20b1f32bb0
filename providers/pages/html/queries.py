"""A browser sends a link's query in the encoding of the page, and only the rest of the URL in UTF-8."""

import re
from urllib.parse import quote

from .tree import Element, select

_REFERENCES = {
    "[href]": "href", "[src]": "src", "[data-src]": "data-src", "object[data]": "data", "meta[http-equiv]": "content",
}  # fmt: skip
_QUERY = re.compile(r"(?s)([^?#]*\?)([^#]*)(.*)")
_NOT_WEB = re.compile(r"(?i)\s*(?!https?:)[a-z][a-z0-9+.-]*:")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_SAFE = "!$%&()*+,/:;=?@[\\]^`{|}"


def encode_queries(root: Element, encoding: str) -> None:
    """Percent-encode them in the tree, so that all that reads a reference later on needs to know of no encoding."""
    if encoding.startswith(("utf", "replacement")):  # a page in UTF-16 has its queries in UTF-8 too
        return
    for selector, attribute in _REFERENCES.items():
        for element in select(root, selector):
            value = element.get(attribute, "")
            parts = not (value.isascii() or _NOT_WEB.match(value)) and _QUERY.match(value)
            if parts:
                query = _BEYOND_ASCII.sub(lambda run: _encoded(run[0], encoding), parts[2])
                element.set(attribute, parts[1] + query + parts[3])


def _encoded(text: str, encoding: str) -> str:
    """A character that the encoding lacks is sent as a character reference, all of it percent-encoded."""
    pieces = re.split("(&#[0-9]+;)", text.encode(encoding, "xmlcharrefreplace").decode("latin-1"))
    pieces[::2] = [quote(plain, _SAFE, "latin-1") for plain in pieces[::2]]
    pieces[1::2] = [quote(reference, "", "latin-1") for reference in pieces[1::2]]
    return "".join(pieces)

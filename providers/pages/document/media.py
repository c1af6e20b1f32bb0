"""What kind of thing a body is, and its text."""

import re
from enum import StrEnum

import msgspec


class Kind(StrEnum):
    HTML = "html"
    JSON = "json"
    CSV = "csv"
    TEXT = "text"
    MARKDOWN = "markdown"
    PDF = "pdf"
    BINARY = "bytes"


_KINDS = (
    (Kind.HTML, r"text/html|application/xhtml\+xml"),
    (Kind.JSON, r"(application|text)/(.*[+.-])?(json|ndjson|jsonl|jsonlines|json-seq)"),
    (Kind.CSV, r"(application|text)/(x-)?(csv|(tab|comma)-separated-values)"),
    (Kind.MARKDOWN, r"text/(x-)?markdown"),
    (Kind.PDF, r"application/(x-)?pdf"),
    (Kind.TEXT, r"text/.*|.*[+/]xml|application/(.*[+-])?(javascript|ecmascript|yaml|toml|sql|sh|form-urlencoded)"),
)
# What servers say when they do not know. Windows hosts also say "Excel" of any .csv file.
_UNSAID = re.compile(
    r"|\*/\*|(application|binary)/(octet-stream|unknown|(force-|x-)?download)|application/vnd.ms-excel"
)
_NAMES_OF_DATA = (".csv", ".tsv", ".jsonl", ".ndjson")
_JSON_START = re.compile(r"\s*[\[{]")
_BOMS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
# Encodings that the web does not know by Python's names
_WEB_LABELS = {"cp932": "shift_jis", "cp949": "euc-kr", "cp874": "windows-874", "big5hkscs": "big5"}
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")  # as the MIME Sniffing standard has it
_HTML_START = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body|title|h1|div|p)\b", re.I | re.S
)


def media_type(content_type: str) -> str:
    """The type alone, in lower case; empty if the header holds none. Of repeated headers, the last counts."""
    found = re.findall(r"(?:^|,)\s*([\w.+*-]{1,64}/[\w.+*-]{1,100})\s*(?=[;,\s]|$)", content_type.lower(), re.ASCII)
    return found[-1] if found else ""


def is_unsaid(content_type: str) -> bool:
    return _UNSAID.fullmatch(media_type(content_type)) is not None


def kind_of(content_type: str, body: bytes) -> Kind:
    name, start = media_type(content_type), body[:1024]
    kind = next((kind for kind, names in _KINDS if re.fullmatch(names, name)), Kind.BINARY)
    if start.removeprefix(_BOMS[0]).lstrip().startswith(b"%PDF-") or (kind is Kind.PDF and b"%PDF-" in start):
        return Kind.PDF
    # A link to a file often leads to a page of HTML, under the file's type.
    if kind in (Kind.PDF, Kind.BINARY) and starts_as_html(text_of("", start)):
        return Kind.HTML
    if not is_unsaid(content_type):
        # Mislabelled binary content is common; text in UTF-16 is not, and says so.
        wide = start.startswith(_BOMS) or re.search("utf-?(16|32)", content_type, re.I)
        return Kind.BINARY if b"\0" in start and not wide and len(_BINARY_BYTE.findall(start)) > 8 else kind
    if _BINARY_BYTE.search(start) and not start.startswith(_BOMS):
        return Kind.BINARY
    return Kind.TEXT


def starts_as_html(text: str) -> bool:
    return _HTML_START.match(text) is not None


def is_data(content_type: str, path: str, text: str) -> bool:
    """Whether a text is JSON or CSV. Many hosts serve every file as plain text, so its name or its syntax counts too.

    `path` may be a whole URL.
    """
    if kind_of(content_type, b"") in (Kind.JSON, Kind.CSV) or re.split("[?#]", path)[0].lower().endswith(
        _NAMES_OF_DATA
    ):
        return True
    if not _JSON_START.match(text):
        return False
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return False
    return True


def text_of(content_type: str, body: bytes) -> str:
    return decoded(content_type, body)[1]


def decoded(content_type: str, body: bytes) -> tuple[str, str]:
    """Return the name of the body's encoding, and its text."""
    from w3lib.encoding import html_to_unicode

    if re.fullmatch(_KINDS[1][1], media_type(content_type)):
        content_type = "application/json; charset=utf-8"  # RFC 8259, 8.1
    return html_to_unicode(content_type, body)


def decoded_sheet(body: bytes, charset: str | None, outer: str) -> tuple[str, str]:
    """Return a style sheet's text, and the name of its encoding.

    If it names none, it has `outer`, which is that of the page or the sheet that led to it (CSS Syntax, 3.2).
    """
    from tinycss2.bytes import decode_stylesheet_bytes
    from webencodings import lookup

    fallback = lookup(outer) or lookup(_WEB_LABELS.get(outer, outer.replace("_", "-")))
    text, encoding = decode_stylesheet_bytes(body, charset, fallback)
    return text, encoding.name


def declared_encoding_of(html: str) -> str:
    from w3lib.encoding import html_body_declared_encoding

    return html_body_declared_encoding(html[:4096].encode(errors="replace")) or "utf-8"

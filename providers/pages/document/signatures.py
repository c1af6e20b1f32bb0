"""The formats that show in a file's first bytes. This runs outside the worker, so it parses nothing."""

import re

from .media import text_of

_LOOKED_AT = 4096  # bytes
_LONGEST_HEAD = 64 * 1024  # of a mail
_BOM = rb"(?:\xef\xbb\xbf)?"
_RTF = re.compile(_BOM + rb"\s{0,100}\{\\rtf")
_PICTURE = re.compile(
    rb"(?s)\x89PNG\r\n|\xff\xd8\xff|II\*\0|MM\0\*|GIF8[79]a|RIFF.{4}WEBP|BM.{4}\0\0\0\0.{4}[\x0c\x28\x6c\x7c]\0\0\0"
)
# A mailbox puts a line of its own before the fields.
_HEAD_OF_A_MAIL = re.compile(_BOM + rb"\s{0,4}(?:From .*+\n)?((?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)++)")
_FIELD_OF_A_MAIL = re.compile(rb"(?im)^(from|to|subject|date|received|message-id|mime-version|content-type):")
_FEED = re.compile(
    r"(?s)\s*+(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*+>)\s*+)*+"
    r"<(?:rss\b|(?:\w+:)?feed\b[^>]*(?:2005/Atom|purl.org/atom)|rdf:RDF\b[^>]*purl.org/rss)"
)
_NOTEBOOK_START = re.compile(_BOM + rb'\s*+\{\s*+"(cells|metadata|nbformat)"\s*+:')
_CELLS = re.compile(rb'"cells"\s*:\s*\[\s*(?:\]|\{\s*"(?:attachments|cell_type|id|metadata|source|execution_count)")')


def is_rtf(content: bytes) -> bool:
    return _RTF.match(content) is not None


def is_a_picture(content: bytes) -> bool:
    return _PICTURE.match(content) is not None


def is_a_mail(content: bytes) -> bool:
    head = _HEAD_OF_A_MAIL.match(content[:_LONGEST_HEAD])
    if head is None:
        return False
    names = {name.lower() for name in _FIELD_OF_A_MAIL.findall(head[1])}
    return len(names) > 1 and not names.isdisjoint((b"from", b"received", b"mime-version"))


def is_a_feed(content: bytes) -> bool:
    return b"<" in content[:100] and _FEED.match(text_of("", content[:_LOOKED_AT])) is not None


def starts_as_a_notebook(start: bytes) -> bool:
    return bool(_NOTEBOOK_START.match(start[:_LOOKED_AT]) and _CELLS.search(start[:_LONGEST_HEAD]))


def is_a_notebook(content: bytes) -> bool:
    return starts_as_a_notebook(content) and (b'"cell_type"' in content or b'"nbformat"' in content)

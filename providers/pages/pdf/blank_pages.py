"""Telling a blank page from one whose content PDFium could not read. It gives no object for either, and no error."""

import re
import zlib
from base64 import a85decode
from contextlib import closing
from io import BytesIO
from typing import Any

import pypdfium2

_ROOM = 256 * 1024 * 1024  # bytes of copies, in all. Each has its page's fonts and pictures.
_LOOKED_AT = 1024 * 1024
_CONTENTS = re.compile(rb"/Contents\s*(\[[^\]]*\]|\d+ 0 R)")
# What shows text, or draws a picture, at the end of its operands
_SHOWS = re.compile(rb"(?:[^( ]\)|[^<]>)\s*(?:Tj|\]\s*TJ)|\sDo\b")
_NOT_TEXT = re.compile(rb"[^\t\n\r -~]")


class BlankPages:
    def __init__(self, document: Any) -> None:
        self._document, self._room = document, _ROOM

    def is_damaged(self, number: int) -> bool:
        """PDFium saves a copy of the page, with each object written plainly. When in doubt, it is damaged."""
        if self._room <= 0:
            return True
        try:
            with closing(pypdfium2.PdfDocument.new()) as copy:
                copy.import_pages(self._document, [number])
                copy.save(buffer := BytesIO())
        except pypdfium2.PdfiumError:
            return True
        saved = buffer.getvalue()
        self._room -= len(saved)
        contents = _CONTENTS.search(saved)
        if contents is None:  # it has none, or the file lacks the object. Only the second has a use for fonts.
            return re.search(rb"/(Font|XObject)\s*<<\s*/", saved) is not None
        return any(_is_unreadable(saved, found) for found in re.findall(rb"(\d+) 0 R", contents[1])[:100])


def _is_unreadable(saved: bytes, object_number: bytes) -> bool:
    found = re.search(rb"(?s)\n%b 0 obj\s*(.*?)(?:stream\r\n(.*?)\r\nendstream\s*)?endobj" % object_number, saved)
    if found is None:
        return True
    facts, content = found[1], found[2]
    if content is None:  # a list of streams, or something that is no content at all
        return not facts.startswith(b"[")
    try:
        for name in re.findall(rb"/(\w+)Decode\b", facts) if content.strip() else ():
            if name == b"ASCII85":
                content = a85decode(content[:_LOOKED_AT].strip().removesuffix(b"~>"))
            elif name == b"Flate":
                unpacker = zlib.decompressobj()
                content = unpacker.decompress(content, _LOOKED_AT)
                if not (content or unpacker.eof):
                    return True
            else:
                return len(content) > 100
    except (zlib.error, ValueError):
        return True
    return bool(_SHOWS.search(content)) or len(_NOT_TEXT.findall(content)) > len(content) / 10

"""Splitting a body into lines of text as it arrives."""

import codecs
import re

# Those of server-sent events. `str.splitlines` knows more, and would break a line of JSON at U+2028.
_LINE_END = re.compile(r"\r\n|\r|\n")


class LineSplitter:
    def __init__(self, encoding: str) -> None:
        self._decoder = codecs.getincrementaldecoder(encoding)("replace")
        self._unfinished: list[str] = []
        self._to_skip = "\ufeff"  # a byte order mark at first, and later the LF that may follow a CR

    def feed(self, piece: bytes) -> list[str]:
        """Return the lines that this piece completes. An empty piece is the end of the body."""
        lines = []
        if text := self._decoder.decode(piece, final=not piece):
            *lines, rest = _LINE_END.split(text.removeprefix(self._to_skip))
            self._to_skip = "\n" if text.endswith("\r") else ""
            if lines:
                lines[0] = "".join(self._unfinished) + lines[0]
                self._unfinished.clear()
            self._unfinished.append(rest)
        if not piece and any(self._unfinished):
            lines.append("".join(self._unfinished))
        return lines

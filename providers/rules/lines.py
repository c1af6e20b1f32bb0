"""Splitting a body into lines of text as it arrives."""

import codecs
import re
from collections import deque

# Those of server-sent events. `str.splitlines` knows more, and would break a line of JSON at U+2028.
_LINE_END = re.compile(r"\r\n|\r|\n")


class LineSplitter:
    def __init__(self, encoding: str) -> None:
        self._decoder = codecs.getincrementaldecoder(encoding)("replace")
        self.finished: deque[str] = deque()  # for the caller to take
        self._unfinished: list[str] = []
        self._to_skip = "\ufeff"  # a byte order mark at first, and later the LF that may follow a CR

    def feed(self, piece: bytes) -> None:
        """An empty piece is the end of the body."""
        if text := self._decoder.decode(piece, final=not piece):
            *ended, rest = _LINE_END.split(text.removeprefix(self._to_skip))
            self._to_skip = "\n" if text.endswith("\r") else ""
            for line in ended:
                self._finish(line)
            self._unfinished.append(rest)
        if not piece and any(self._unfinished):
            self._finish("")

    def _finish(self, end_of_line: str) -> None:
        self.finished.append("".join(self._unfinished) + end_of_line)
        self._unfinished.clear()

"""The one scanner of Markdown. Outlines, chunks, passages and lists of links all ask it, so they cannot disagree.

The work on one text is bounded. Past the bound nothing more is found, so the rest counts as plain paragraphs.
markdown-it is slow to import, and so `parser.py` is imported on first use.
"""

import re
from collections.abc import Iterator

from .elements import UNDERLINE, Budget, Element, Fence, HeadingLine, InlineLink, Table

MAX_STEPS = 1_000_000
# For work in the caller's process during a call, which nothing can stop at the deadline.
FEW_STEPS = 250_000
MAX_LINES = 500_000  # in one range, since the parser holds about 100 bytes for each

# Speed: these only tell what is not worth parsing. Whether something is there is for the parser to say.
_MAY_HAVE_A_FENCE = re.compile("```|~~~")
_MAY_HAVE_A_LINK = re.compile(r"\]\(|\]: |https?://")
_LINE_END = re.compile(r"[\r\n]|\Z")
_GAP = re.compile(r"\n(?:[ \t\r]*+\n)++")


class Scanner:
    """A range is read as if the text started there, so it should start at a block."""

    def __init__(self, text: str, steps: int = MAX_STEPS) -> None:
        self.text = text
        self._steps = steps
        self._budget = Budget(steps)

    def headings(self) -> list[HeadingLine]:
        if "#" not in self.text and not UNDERLINE.search(self.text):
            return []
        return [each for each in self._elements(0, len(self.text)) if isinstance(each, HeadingLine)]

    def fences(self, start: int, end: int) -> list[Fence]:
        if not _MAY_HAVE_A_FENCE.search(self.text, start, end):
            return []
        return [each for each in self._elements(start, end) if isinstance(each, Fence)]

    def fences_and_tables(self, start: int, end: int) -> list[Fence | Table]:
        if self.text.find("|", start, end) < 0:
            return list(self.fences(start, end))
        return [each for each in self._elements(start, end) if isinstance(each, Fence | Table)]

    def blocks(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Give each block's start and end. It ends with the blank lines after it, unless those are inside a fence."""
        fences = iter(self.fences(start, end))
        fence = next(fences, None)
        for gap in _GAP.finditer(self.text, start, end):
            while fence and fence.end <= gap.end():
                fence = next(fences, None)
            if fence is None or gap.start() < fence.start:
                yield start, gap.end()
                start = gap.end()
        if start < end:
            yield start, end

    def links(self) -> Iterator[tuple[InlineLink, str]]:
        """Give each link outside of code, with the line that it is in."""
        from .parser import parse_links

        # The links have a budget of their own, so that a text with too many blocks still gives them.
        budget = Budget(self._steps)
        for start, end in self._outside_fences():
            for line in self._lines_that_may_have_links(start, end):
                for link in parse_links(line, budget):
                    yield link, line
                if budget.is_spent:
                    return

    def _outside_fences(self) -> Iterator[tuple[int, int]]:
        start = 0
        for fence in self.fences(0, len(self.text)):
            yield start, fence.start
            start = fence.end
        yield start, len(self.text)

    def _lines_that_may_have_links(self, start: int, end: int) -> Iterator[str]:
        text = self.text
        while sign := _MAY_HAVE_A_LINK.search(text, start, end):
            line_break = max(text.rfind("\n", start, sign.start()), text.rfind("\r", start, sign.start()))
            line_end = _LINE_END.search(text, sign.end(), end)
            assert line_end
            yield text[max(line_break + 1, start) : line_end.start()]
            start = line_end.end()

    def _elements(self, start: int, end: int) -> list[Element]:
        from .parser import parse_blocks

        if self._budget.is_spent:
            return []
        return parse_blocks(self.text, start, self._within_max_lines(start, end), self._budget)

    def _within_max_lines(self, start: int, end: int) -> int:
        if self.text.count("\n", start, end) <= MAX_LINES:
            return end
        for _ in range(MAX_LINES):
            start = self.text.index("\n", start) + 1
        return start

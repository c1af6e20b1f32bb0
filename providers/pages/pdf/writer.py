"""A PDF's blocks to Markdown."""

import re
from itertools import groupby

from ..document.links import Resolver
from ..markdown.escaping import finish, link
from ..markdown.outline import Heading
from .bidi import is_mostly_right_to_left
from .blocks import ITEM, Block, Kind, code_of
from .fragments import MARKS, Row, unmarked
from .spelling import Joiner

_LINKED = re.compile(rf"([{MARKS}])[^ {MARKS}]*+(?: ?\1[^ {MARKS}]*+)*+")
_AROUND_A_LINK = re.compile(r"(?s)([(\[“‘\"]*)(.*?)((?:[)\]”’\"]*[.,;:!?]*){0,2})")


class Writer:
    """`targets` gives the reference for each link's mark."""

    def __init__(self, joiner: Joiner, resolver: Resolver, targets: dict[str, str], with_links: bool) -> None:
        self._joiner, self._resolver, self._targets, self._with_links = joiner, resolver, targets, with_links
        self._urls: dict[str, str | None] = {}
        self._parts: list[str] = []
        self._indents: list[tuple[float, int]] = []  # of the open lists: where each is on the page, and in the Markdown
        self.length = 0
        self.links: dict[str, str] = {}
        self.outline: list[Heading] = []

    @property
    def markdown(self) -> str:
        return "".join(self._parts)

    @property
    def next_offset(self) -> int:
        return self.length + 2 * bool(self._parts)

    def add(self, block: Block) -> None:
        if block.kind is Kind.CODE:
            code = code_of(block.rows)
            fence = "`" * max(3, max(map(len, re.findall("`+", code)), default=0) + 1)
            # Code has no links, so the target of one is given after it, unless the code spells it out.
            marks = dict.fromkeys(re.findall(f"[{MARKS}]", "".join(row.text for row in block.rows)))
            urls = (self._targets[mark] for mark in marks)
            self.put(f"{fence}\n{code}\n{fence}")
            self._list_links([mark for mark, url in zip(marks, urls, strict=True) if url[0] != "#"], code)
        elif block.kind is Kind.TABLE:
            cells = block.rows[0].fragments[0].cells or []
            is_mirrored, header = block.rows[0].x0 < 0, "".join(line.text for cell in cells[0] for line in cell)
            self._table([row[::-1] for row in cells] if is_mostly_right_to_left(header) and not is_mirrored else cells)
        elif block.kind is Kind.HEADING:
            title = block.title or unmarked(self._joined(block.rows))
            self.outline.append(Heading(block.level, title[:500], f"page={block.page + 1}", self.next_offset))
            self.put(f"{'#' * block.level} {self.inline(block.title or self._joined(block.rows))}")
        elif item := ITEM.match(text := self._joined(block.rows)):
            self._item(block.rows[0], f"{item['number']}. " if item["number"] else "- ", text[item.end() :])
        else:
            self.put(self.inline(text))

    def put(self, text: str, gap: str = "\n\n") -> None:
        self._indents = []
        if text:
            self._parts.append(gap + text if self._parts else text)
            self.length += len(self._parts[-1])

    def inline(self, text: str) -> str:
        return finish(text if text.isascii() else _LINKED.sub(self._link, text))

    def _joined(self, rows: list[Row]) -> str:
        return self._joiner.join([row.text for row in rows])

    def _item(self, row: Row, bullet: str, text: str) -> None:
        was_open, lists = (
            bool(self._indents),
            [each for each in self._indents if each[0] < row.x0 - 0.6 * row.size][-8:],
        )
        indent = lists[-1][1] if lists else 0
        self.put(f"{' ' * indent}{bullet}{self.inline(text)}", "\n" if was_open else "\n\n")
        self._indents = [*lists, (row.x0, indent + len(bullet))]

    def _table(self, cells: list[list[list[Row]]]) -> None:
        rows = [[self.inline(self._joined(cell)).replace("|", "\\|") for cell in row] for row in cells]
        rows.insert(1, ["---"] * len(rows[0]))
        self.put("\n".join(f"| {' | '.join(row)} |" for row in rows))

    def _list_links(self, marks: list[str], code: str) -> None:
        for mark in marks:
            if url := self._url(mark, self._targets[mark]):
                shown = self._targets[mark].removeprefix("mailto:").rstrip("/") in "".join(code.split())
                self.put(finish(link("link", url)) if self._with_links and not shown else "")

    def _link(self, match: re.Match[str]) -> str:
        text = match[0].replace(match[1], "")
        before, inner, after = (
            parts.groups() if len(text) < 500 and (parts := _AROUND_A_LINK.fullmatch(text)) else ("", text, "")
        )
        while after[:1] in (")", "]") and inner.count("(" if after[0] == ")" else "[") > inner.count(after[0]):
            inner, after = inner + after[0], after[1:]
        url = self._url(match[1], inner)
        return f"{before}{link(inner, url)}{after}" if url and inner and self._with_links else text

    def _url(self, mark: str, text: str) -> str | None:
        if mark not in self._urls:
            self._urls[mark] = None
            if url := self._resolver.link(self._targets[mark]):
                self._urls[mark] = url
                self.links.setdefault(url, text[:500])
        return self._urls[mark]


def in_ranges(numbers: list[int]) -> str:
    """Give a run of numbers by its first and its last."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)

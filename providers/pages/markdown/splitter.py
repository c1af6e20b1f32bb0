"""Splitting Markdown: at headings, then between blocks, and only then inside one. `find`, `section` and chunks use it.

The pieces hold all of the text, in order. Each is valid by itself, so a piece of a table has the header row and a piece
of a code block has the fence.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .outline import Heading

_MARGIN = r"(?:[ >\t]|[-*+] |\d{1,9}[.)] ){0,80}+"  # what quotes and lists put before a line
_FENCE_OR_GAP = re.compile(rf"(?m)^({_MARGIN})(`{{3,}}+(?!.*`)|~{{3,}}+)(.*)|\n(?:[ \t\r]*+\n)++")
_TABLE = re.compile(
    r"(?m)^(?P<header>.*\|.*)\n(?P<rule>(?P<margin>[ >]{0,80}+)(?=.*\|)\|? *+:?-++[-:| \r]*+)$(?:\n.*\|.*)*+"
)
_UNBROKEN = re.compile(r"\[[^\[\]]{0,300}+\]\([^\s()]*+\)?|`[^`]{1,200}+`")


class Section(NamedTuple):
    """From one heading to the next, or to the end of a PDF's page. `path` ends in its own heading."""

    start: int
    end: int
    path: tuple[Heading, ...]


class Piece(NamedTuple):
    """`text` is the source from `start` to `end`, with what it needs to stand alone."""

    start: int
    end: int
    text: str


class _Run(NamedTuple):
    """Lines that need `head` before them and `tail` after. The source has those between the outer and inner bounds."""

    start: int
    end: int
    inner: tuple[int, int]
    head: str = ""
    tail: str = ""


def sections(text: str, outline: Sequence[Heading], page_starts: Sequence[int] = ()) -> Iterator[Section]:
    start, path = 0, tuple[Heading, ...]()
    breaks = [*((at, None) for at in page_starts if at < len(text)), *((each.offset, each) for each in outline)]
    for offset, heading in sorted(breaks, key=lambda pair: pair[0]):
        if offset > start:
            yield Section(start, offset, path)
        start, path = offset, (*(above for above in path if above.level < heading.level), heading) if heading else path
    yield Section(start, len(text), path)


def is_bare(text: str, section: Section) -> bool:
    """Whether it has nothing but its heading."""
    return (
        bool(section.path)
        and section.path[-1].offset == section.start
        and "\n" not in text[section.start : section.end].strip()
    )


def shares_the_next(text: str, section: Section) -> bool:
    """Several terms in a row share the definition that follows the last of them."""
    return is_bare(text, section) and not {"#", ""} & {text[section.start], text[section.end : section.end + 1]}


def blocks(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A block ends with the blank lines after it. One inside a code fence ends nothing."""
    for mark, fenced in _marks(text, start, end):
        if not (mark[2] or fenced):
            yield start, mark.end()
            start = mark.end()
    if start < end:
        yield start, end


def pieces(text: str, start: int, end: int, limit: int) -> Iterator[Piece]:
    """Split one block. No piece's text is longer than `limit`, and none is empty."""
    if len(whole := standing_alone(text[start:end])) <= limit:
        yield from [Piece(start, end, whole)] if whole else ()
        return
    runs = (piece for run in _runs(text, start, end) for piece in _pieces_of(text, run, limit))
    waiting = None
    for piece in runs:  # the lines, small tables and short code blocks of a long list go together
        if waiting and _is_plain(text, waiting) and _is_plain(text, piece) and piece.end - waiting.start <= limit:
            waiting = Piece(waiting.start, piece.end, text[waiting.start : piece.end])
            continue
        yield from _finished(waiting)
        waiting = piece
    yield from _finished(waiting)


def standing_alone(text: str) -> str:
    """Less the indent of its first line, which Markdown would take for code once the list around it is gone."""
    text = re.sub(r"\A\s*\n", "", text).rstrip()
    indent = len(text) - len(text.lstrip(" "))
    return re.sub(rf"(?m)^ {{1,{indent}}}", "", text) if indent else text


def cut_between_blocks(text: str, start: int, end: int) -> int:
    """Where to end a part instead of `end`. A block that fills over half of the room is cut at a line, or a word."""
    between = max((at for at, _ in blocks(text, start, end)), default=start)
    for at in (between, text.rfind("\n", start, end) + 1, text.rfind(" ", start, end) + 1):
        if at > (start + end) // 2:
            return at
    return end


def _finished(piece: Piece | None) -> list[Piece]:
    return [piece._replace(text=alone)] if piece and (alone := standing_alone(piece.text)) else []


def _is_plain(text: str, piece: Piece) -> bool:
    return piece.text == text[piece.start : piece.end]


def _marks(text: str, start: int, end: int) -> Iterator[tuple[re.Match[str], bool]]:
    """Give each gap, and each line that opens or closes a fence, with whether a fence is open after it."""
    fence = ""
    for mark in _FENCE_OR_GAP.finditer(text, start, end):
        if mark[2] and fence and not (mark[2].startswith(fence) and not (mark[3].strip() or mark[1].strip(" >\t"))):
            continue
        if mark[2]:
            fence = "" if fence else mark[2]
        yield mark, bool(fence)


def _runs(text: str, start: int, end: int) -> Iterator[_Run]:
    opening = None
    for mark, fenced in _marks(text, start, end):
        if mark[2] and fenced:
            yield from _runs_outside_code(text, start, mark.start())
            opening = mark
        elif mark[2] and opening:
            yield _code(opening, mark.start(), start := min(mark.end() + 1, end))
            opening = None
    yield from [_code(opening, end, end)] if opening else _runs_outside_code(text, start, end)


def _code(opening: re.Match[str], inner_end: int, end: int) -> _Run:
    margin, inner = re.sub(r"[^>\t]", " ", opening[1]), (min(opening.end() + 1, inner_end), inner_end)
    return _Run(opening.start(), end, inner, f"{margin}{opening[2]}{opening[3]}\n", f"{margin}{opening[2]}\n")


def _runs_outside_code(text: str, start: int, end: int) -> Iterator[_Run]:
    for rule in re.compile(r"(?m)^[ >]{0,80}+[|:-][-:| \r]*+$").finditer(text, start, end):
        above = max(text.rfind("\n", start, max(rule.start() - 1, start)) + 1, start)
        if rule.start() > start and "|" in rule[0] and (table := _TABLE.match(text, above, end)):
            yield _Run(start, above, (start, above))
            start, lead = min(table.end() + 1, end), len(table["margin"])
            header = (
                table["margin"] + table["header"][lead:] if not table["header"][:lead].count("|") else table["header"]
            )
            yield _Run(above, start, (min(table.end("rule") + 1, start), start), f"{header}\n{table['rule']}\n")
    yield _Run(start, end, (start, end))


def _pieces_of(text: str, run: _Run, limit: int) -> Iterator[Piece]:
    if run.end - run.start <= limit:
        yield Piece(run.start, run.end, text[run.start : run.end])
        return
    head, tail, (at, end) = run.head, run.tail, run.inner
    lead, is_table = text[run.start : at], bool(head and not tail)
    if is_table and len(head) > limit // 2:  # the header is given once, as a row, and the pieces have a blank one
        header, rule = head.split("\n")[:2]
        lead = head = f"{re.sub(r'[-:]+', '', rule).replace('  ', ' ')}\n{rule}\n"
        if len(head) <= limit // 2:
            yield from (Piece(run.start, run.start, head + row) for row in _rows(header, limit - len(head)))
    if max(len(head), len(lead)) + len(tail) > limit // 2:  # there is no room to be valid
        head, lead, tail, at, end, is_table = "", "", "", run.start, run.end, False
    start, room = run.start, limit - max(len(head), len(lead)) - len(tail) - bool(tail)
    margin = ""  # for the rest of a line of code that was cut
    while at < end:
        stop = end if end - at <= room - len(margin) else text.rfind("\n", at, at + room - len(margin)) + 1
        if stop > at:
            parts = [text[at:stop]]
        elif is_table:
            stop = text.find("\n", at, end) + 1 or end
            parts = list(_rows(text[at:stop].rstrip(), room))
        else:
            parts = [text[at : (stop := _cut_in_a_line(text, at, at + max(room - len(margin), 1)))]]
        for number, part in enumerate(parts, 1):
            closing = ("" if part.endswith("\n") else "\n") + tail if tail else ""
            # The rows that one row has become share its place in the source, each about as far as its text goes.
            until = min(text.find(part.strip(" >|")[-20:], start, stop) + 20, stop) if number < len(parts) else stop
            until = run.end if until == end and number == len(parts) else max(until, start)
            yield Piece(start, until, f"{lead}{margin}{part}{closing}")
            start, lead = until, head
        at = stop
        margin = tail.rstrip("`~\n")[: room // 2] if text[stop - 1] != "\n" else ""


def _cut_in_a_line(text: str, start: int, end: int) -> int:
    """After a sentence, or else a word, and not inside a link if that can be helped."""
    seen = text[start:end]
    masked = _UNBROKEN.sub(lambda whole: "x" * len(whole[0]), text[start : end + 400])[: len(seen)]
    sentence = max(masked.rfind(mark) + len(mark) for mark in (". ", "? ", "! ", "。"))
    for at in (sentence, masked.rfind(" ") + 1, seen.rfind(" ") + 1):
        if at > max(len(seen) // 3, 2):
            return start + at
    return end


def _rows(row: str, room: int) -> Iterator[str]:
    """Give a long row as several, in which each cell's text stays in its column."""
    margin = row[: len(row) - len(row.lstrip(" >"))]
    cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", row.removeprefix(margin).removeprefix("|"))]
    cells = cells[:-1] if len(cells) > 1 and not cells[-1] else cells
    free = room - len(margin) - 3 * len(cells) - 1
    if free < 8:
        yield from (row[at : at + room] for at in range(0, len(row), room))
        return
    key = cells[0] if len(cells) > 1 and len(cells[0]) <= free // 4 else ""  # each part says which row it is of
    blank, free = [key, *[""] * (len(cells) - 1)], free - len(key)
    shown, left = list(blank), free
    for column, cell in list(enumerate(cells))[bool(key) :]:
        at = 0
        while at < len(cell):
            if len(cell) - at > left and left < free // 2:
                yield f"{margin}| {' | '.join(shown)} |"
                shown, left = list(blank), free
            stop = len(cell) if len(cell) - at <= left else _cut_in_a_line(cell, at, at + left)
            stop -= cell[stop - 1 : stop + 1] == "\\|"
            shown[column], left, at = cell[at:stop].strip(), left - (stop - at) if stop == len(cell) else 0, stop
    yield f"{margin}| {' | '.join(shown)} |"

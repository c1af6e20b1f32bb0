"""Running heads, feet and page numbers: the lines at a page's edge that come again, or that count the pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import groupby
from operator import itemgetter

from .fragments import Box, Line

_EDGE = 0.13  # of the page's height
_NUMBER_EDGE = 0.2  # the same, for a number alone
_MOST_LINES = 3  # at each edge
_NUMERALS = {"i": 1, "v": 5, "x": 10, "l": 50}
_NUMBER = re.compile(r"(?<![\w.])(?:\d{1,5}|[ivxl]{1,7})(?![\w.])")
_FIRST_WORD = re.compile(r"[^\W\d_]+")
_ORNAMENTS = " -–—[]()|•·~"
_SEPARATORS = ("|", "•", "·", "–", "—", " -", "- ")
_WORD_FOR_PAGE = re.compile(
    r"(?i)(\b(page|p|pg|pp|pag|pág|página|pagina|seite|s|side|sida|sivu|strona|strana|str|sayfa|oldal|blz|halaman|trang"
    r"|slide|sheet|folie|blatt|страница|стр|с|σελίδα|صفحة|עמוד)[.:]?|페이지|ページ)\s*\Z"
)
_OF_SO_MANY = re.compile(r"(?i)\A\s*(of|/|von|de|di|sur|van|av|af|z|из)\s*\d+(?![\d/])")
_AFTER_A_PAGE_NUMBER = re.compile(r"(?i)\s*(页|頁|ページ|쪽|(of|/)\s*\d{1,4}\s*\Z)")
_DIVISIONS = (
    "annex appendix art article chapter clause exhibit figure item lesson part question rule schedule section table"
)
_LABEL = re.compile(
    rf"(?i)(\b(no|nr|n|num|number|nummer|id|ref|invoice|order|{_DIVISIONS.replace(' ', '|')})\.?|[#:°º№§])\s*\Z"
)
_DIVISION = re.compile(r"(?i)\A\s*(\w+ )?\d[\d.]*")


def running_lines(pages: list[tuple[Box, list[Line]]], body_size: float) -> set[Line]:
    heads = [list(_edge(box, lines, body_size)) for box, lines in pages]
    feet = [list(_edge(box, lines[::-1], body_size)) for box, lines in pages]
    edges = [head + foot for head, foot in zip(heads, feet, strict=True)]
    repeated = _repeated(edges, pages_with_text=sum(bool(lines) for _, lines in pages))
    running = set[Line]()
    for (_, lines), head, foot in zip(pages, heads, feet, strict=True):
        found = {*_running_part(head, lines, repeated), *_running_part(foot, lines[::-1], repeated)}
        if len(found) == len(lines):  # the page would be left empty, so only its number goes
            found = {line for line in found if _NUMBER.fullmatch(line.plain)}
        running |= found
    every_line = [line for _, lines in pages for line in lines]
    headings = (line for line in every_line if line not in running and (line.bold or line.size > 1.05 * body_size))
    titles = {_without_division(line.plain) for line in headings}
    # What each says besides its page number, unless a heading says that too
    says = {line: repeated[line] for line in every_line if line in running}
    says = {line: text for line, text in says.items() if _without_division(text) not in titles}
    return running - _first_mentions(says) - _changes(edges, running, says)


def _first_mentions(says: dict[Line, str]) -> set[Line]:
    """A running line may be the only place that has an invoice's number or a date. So such a line is kept once."""
    first: dict[str, Line] = {}
    for line, text in says.items():
        if any(map(str.isdigit, text)):
            first.setdefault(text, line)
    return set(first.values())


def _changes(edges: list[list[Line]], running: set[Line], says: dict[Line, str]) -> set[Line]:
    """Where a head goes from one account or unit to another, or back, the text under it must not read as before."""
    # The forms of one head are at one height, and start with the same word.
    forms = defaultdict(list)
    sides = defaultdict(set)
    for page, lines in enumerate(edges):
        for line in lines:
            text = says.get(line, "") if line in running else line.plain
            if first_word := _FIRST_WORD.search(text):
                forms[round(line.y / 4), first_word[0]].append((line, text))
                sides[text].add(page % 2)
    changed = set()
    for of_one_head in forms.values():
        runs = [list(run) for _, run in groupby(of_one_head, key=itemgetter(1))]
        if len(runs) > 1:
            # A head that is only on left pages, or only on right ones, takes turns with the other for no such reason.
            changed |= {line for (line, text), *_ in runs if len(sides[text]) > 1}
    return changed


def _without_division(text: str) -> str:
    """A chapter's title is in its running head in another form, as "Chapter 2: Vectors" is for "2 Vectors"."""
    return re.sub(r"\W+", "", _DIVISION.sub("", text, count=1)).casefold()


def _repeated(edges: list[list[Line]], pages_with_text: int) -> dict[Line, str]:
    """Given the lines at the edges of each page, return those that come on enough pages, less their page numbers."""
    keys: dict[Line, dict[Hashable, str]] = {}
    pages_with = Counter[Hashable]()
    for page, lines in enumerate(edges):
        for line in lines:
            keys[line] = _keys(line, page)
        pages_with.update({key for line in lines for key in keys[line]})
    needed = 3 if pages_with_text >= 3 else 2
    return {line: rest for line in keys for key, rest in keys[line].items() if pages_with[key] >= needed}


def _running_part(edge: list[Line], lines: list[Line], repeated: dict[Line, str]) -> list[Line]:
    """`lines` are all of the page's, from this edge inwards."""
    count = 0
    for at, line in enumerate(edge):
        if line not in repeated:
            break
        if at + 1 == len(lines):
            return edge
        # The head of a table comes again too, but has columns under it, or stands close to what it heads.
        inner = lines[at + 1]
        if min(len(line.fragments), len(inner.fragments)) > 2:
            break
        if abs(inner.y - line.y) > 1.7 * line.size:
            count = at + 1
    return edge[:count]


def _edge(box: Box, lines: list[Line], body_size: float) -> Iterator[Line]:
    for line in lines[:_MOST_LINES]:
        inward = min(line.y - box.y0, box.y1 - line.y) / (box.height or 1)
        limit = _NUMBER_EDGE if line.text.isdigit() else _EDGE
        if inward > limit or line.fragments[0].table or line.size > 1.2 * body_size:
            return
        yield line


def _keys(line: Line, page: int) -> dict[Hashable, str]:
    """Two lines with a key in common are the same running line. With each key comes the text that is no page number."""
    text = line.plain
    place = round(line.y / 4)
    keys: dict[Hashable, str] = {(place, text): text}
    for number in _NUMBER.finditer(text[:300]):
        before, after = text[: number.start()], text[number.end() :]
        is_apart = number[0] in (" ".join(line.fragments[0].words), " ".join(line.fragments[-1].words))
        if not _may_count_pages(before, after, is_apart=is_apart):
            continue
        offset = _value(number[0]) - page  # it is the same on each page, if the number counts them
        rest = before + _OF_SO_MANY.sub("", after)
        keys[place, offset, before, after] = rest
        if is_apart and len(line.fragments) < 4:  # the words beside it change with the chapter
            keys[offset] = rest
    return keys


def _may_count_pages(before: str, after: str, *, is_apart: bool) -> bool:
    """Other numbers also go up by one with each page, as those of invoices or of articles do."""
    if _WORD_FOR_PAGE.search(before) or _AFTER_A_PAGE_NUMBER.match(after):
        return True
    if _LABEL.search(before):
        return False
    is_first, is_last = not before.strip(_ORNAMENTS), not after.strip(_ORNAMENTS)
    is_set_off = (is_last and before.rstrip().endswith(_SEPARATORS)) or (
        is_first and after.lstrip().startswith(_SEPARATORS)
    )
    # In a long title, the number is not what the line is about.
    is_by_a_title = (is_first or is_last) and len((before + after).split()) > 3
    return (is_first and is_last) or is_apart or is_set_off or is_by_a_title


def _value(number: str) -> int:
    if number.isdigit():
        return int(number)
    values = [_NUMERALS[letter] for letter in number]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))

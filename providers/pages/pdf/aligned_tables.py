"""Tables with no grid, whose cells only stand under one another."""

import re
from dataclasses import replace
from itertools import pairwise, zip_longest

from .figures import is_a_figure, is_a_value, is_an_amount
from .fragments import Box, Cell, Fragment, Line, Span, Table, lines_of, unmarked
from .lookalikes import are_clauses, is_a_chart, is_text
from .table_columns import columns_in, columns_under, cut_at_columns, is_aligned
from .table_header import MAX_LINES, count_header_lines, header_of
from .table_rows import Row, holds_several_rows, rows_by_line

_MAX_LOOSE_LINES = 8  # in a row, that show no columns
_MAX_LINES, _MAX_COLUMNS = 150, 60
_CURRENCIES = ("$", "£", "€", "¥")
_LEADER = re.compile(r"(?:\. ?){4,}+")
_TYPED_RULE = re.compile(r"[-_=–— ]{20,}")
_CAPTION = re.compile(
    r"(?i)(table|tab\.|figure|fig\.|exhibit|chart|tabelle|tableau|tabla|notes?:|sources?:) ?[\w.-]*[.:]?"
)


def with_aligned_tables(lines: list[Line], rules: list[Box]) -> list[Line]:
    """Put one line in place of all those of each table. `rules` are the page's level ones."""
    is_typewritten = sum(line.mono > 0.9 for line in lines) > 0.95 * len(lines)
    done: list[Line] = []
    at = 0
    while at < len(lines):
        end = _extent(lines, at) if _shows_columns(lines[at]) else at
        table = None
        if end > at + 1:
            titles = _titles_above(done, lines[at:end])
            table = _table([*titles, *lines[at:end]], rules, is_typewritten)
        if table is None:
            end = max(end, at + 1)
            done += lines[at:end]
        else:
            done[len(done) - len(titles) :] = [Line([table.as_a_fragment()])]
        at = end
    return done


def _shows_columns(line: Line) -> bool:
    if not 1 < len(line.fragments) <= _MAX_COLUMNS:
        return False
    return not (len(line.fragments) == 2 and _CAPTION.fullmatch(unmarked(" ".join(line.fragments[0].words))))


def _extent(lines: list[Line], start: int) -> int:
    """Take lines for as long as they keep to the same columns. Return where they end."""
    end, widest = start + 1, lines[start]
    for at in range(start + 1, min(len(lines), start + _MAX_LINES)):
        line, above = lines[at], lines[at - 1]
        pitch = line.y - above.y
        if line.fragments[0].table or pitch > 3.2 * line.size or at - end > _MAX_LOOSE_LINES:
            break
        if not 0.75 < line.size / above.size < 1.25:
            break
        if _TYPED_RULE.fullmatch(line.text):
            continue
        has_values = sum(map(is_a_figure, widest.fragments)) > 1
        if pitch > 1.7 * line.size and has_values and at - start > 3 and _is_a_new_header(lines[at : at + 3], widest):
            break
        if has_values and _parts_two_tables(lines[at : at + 2]):
            break
        if _shows_columns(line):
            if at - start > 1 and _count_crossed(line, widest) > 1 and not has_values and at - start > MAX_LINES:
                break
            end = at + 1
            if len(line.fragments) >= len(widest.fragments):
                widest = line
        elif len(line.fragments) > 1 or (_count_crossed(line, widest) and _is_prose(line, widest)):
            break
        elif at == end and pitch < 1.5 * line.size and _is_a_rest(line, above):
            end = at + 1
    return end


def _count_crossed(line: Line, other: Line) -> int:
    """Return how many of the other line's gaps are covered by the words of this one."""
    gaps = [(one.x1, following.x0) for one, following in pairwise(other.fragments)]
    return sum(each.x0 < x0 and x1 < each.x1 for each in line.fragments if not is_a_figure(each) for x0, x1 in gaps)


def _is_prose(line: Line, row: Line) -> bool:
    """As against the name of a group of rows, or a title over some columns."""
    if line.x0 > row.fragments[0].x1:
        return False
    return not (line.bold and line.x1 < row.fragments[-1].x0 and len(row.fragments) > 2) and not _ends_in_figures(line)


def _ends_in_figures(line: Line) -> bool:
    last = line.fragments[-1]
    return len(last.words) > 3 and is_a_figure(last.part(len(last.words) - 3, len(last.words)))


def _is_a_new_header(lines: list[Line], row: Line) -> bool:
    """After a space, words stand where there have been values, and no label is beside them."""
    first = lines[0]
    has_words = not any(map(is_a_figure, first.fragments))
    is_over_values = first.x0 > row.fragments[0].x1 and len(lines) > 1
    return has_words and is_over_values and (len(first.fragments) > 1 or lines[1].x0 > row.x0 + 2 * first.size)


def _parts_two_tables(lines: list[Line]) -> bool:
    """Whether these are a sentence, and a header under it. The first column may be wide enough to hold the sentence."""
    first, second = lines[0], lines[-1]
    is_a_sentence = len(first.fragments) == 1 and first.text.count(" ") > 3 and first.text.endswith((".", ":"))
    return is_a_sentence and _shows_columns(second) and not any(map(is_an_amount, second.fragments))


def _is_a_rest(line: Line, above: Line) -> bool:
    """The last row may have a cell of several lines."""
    first = above.fragments[0]
    is_a_label = line.x0 > first.x0 - 1 and line.x1 < first.x1 + line.size and line.plain[:1].islower()
    return line.x0 > first.x1 or (len(above.fragments) == 1 and abs(line.x0 - above.x0) < 1) or is_a_label


def _titles_above(before: list[Line], lines: list[Line]) -> list[Line]:
    """The first lines of a header may have one title each."""
    widest = max(lines, key=lambda line: len(line.fragments))
    titles: list[Line] = []
    for line in reversed(before[-MAX_LINES:]):
        below = (titles or lines)[0]
        is_over_values = line.x0 > widest.fragments[0].x1 and line.x1 < widest.x1 + 2 * line.size
        is_near = 0 < below.y - line.y < 1.9 * line.size and abs(line.size - below.size) < 1
        is_a_caption = _CAPTION.match(line.plain) or line.plain[:1] in "([" or len(widest.fragments) < 3
        if line.fragments[0].table or is_a_caption or not (is_over_values and is_near):
            break
        titles.insert(0, line)
    return titles


def _table(lines: list[Line], rules: list[Box], is_typewritten: bool) -> Table | None:
    full = [line for line in lines if len(line.fragments) > 1]
    if are_clauses(full):
        return None
    is_code = 2 * sum(line.mono > 0.9 for line in full) > len(full)
    has_leaders = any(_LEADER.search(line.text) for line in lines)
    if is_code or has_leaders:  # a table of contents has leaders too
        has_values = sum(sum(map(is_a_figure, line.fragments[1:])) > 1 for line in full)
        if has_values < max(3, 0.7 * len(full)) or (is_code and not is_typewritten):
            return None
    typed = [line for line in lines if _TYPED_RULE.fullmatch(line.text)]
    rules = [rule for rule in rules if lines[0].y < rule.y0 < lines[-1].y]
    rules += (Box(line.x0, line.y, line.x1, line.y) for line in typed)
    lines = [_with_currencies_joined(line) for line in lines if line not in typed]
    if has_leaders:
        lines = lines_of(part for line in lines for each in line.fragments for part in _without_leaders(each))

    columns = columns_in(lines)
    is_even = len(columns) > 2 and all(len(line.fragments) == len(columns) for line in full)
    if len(columns) < 2 or len(full) < (2 if is_even else 3):
        return None
    in_header = count_header_lines(lines, columns, rules)
    # The body knows best where the columns are, unless one of them is empty there.
    columns = _with_named_columns(columns_in(lines[in_header:]), columns)
    lines = [Line([part for each in line.fragments for part in cut_at_columns(each, columns)]) for line in lines]
    body: Row = [[] for _ in columns]
    for line in lines[in_header:]:
        for each in line.fragments:
            body[columns_under(each, columns).start].append(each)
    if not is_aligned(body, columns):
        return None
    rows = [list(map(lines_of, row)) for row in _rows_of(body, columns, rules)]
    header = header_of(lines[:in_header], columns, rules)
    table = _without_empty_columns(Table([*header, *rows], columns, len(header)), rows)
    return None if not rows or len(table.rows) < 2 or is_text(table) or is_a_chart(table) else table


def _with_currencies_joined(line: Line) -> Line:
    """Accounts set the sign at the left of its column, where it may be nearer to the amount before it."""
    if not any(len(each.words) == 1 and each.words[0] in _CURRENCIES for each in line.fragments[:-1]):
        return line
    joined, sign = [], ""
    for each, following in zip_longest(line.fragments, line.fragments[1:]):
        words = [sign + each.words[0], *each.words[1:]]
        sign = ""
        if words[-1] in _CURRENCIES and following and is_a_value(following.words[0]):
            sign = words.pop()
        if words:
            joined.append(replace(each.part(0, len(words)), words=words))
    return Line(joined)


def _without_leaders(fragment: Fragment) -> list[Fragment]:
    parts, start = [], 0
    words = list(fragment.words)
    for at, word in enumerate(words):
        if _LEADER.search(word):
            words[at] = _LEADER.sub("", word).strip(". ")
            end = at + bool(words[at])
            if start < end:
                parts.append(replace(fragment, words=words).part(start, end))
            start = at + 1
    return [*parts, *([fragment.part(start, len(words))] if start < len(words) else [])]


def _with_named_columns(of_body: list[Span], of_all: list[Span]) -> list[Span]:
    if len(of_body) < 2:
        return of_all
    unused = [(x0, x1) for x0, x1 in of_all if not any(left < x1 and x0 < right for left, right in of_body)]
    return sorted(of_body + unused)


def _rows_of(body: Row, columns: list[Span], rules: list[Box]) -> list[Row]:
    """If there are rules between the rows, all the lines between two of them are one row, or else several."""
    width = columns[-1][1] - columns[0][0]
    heights = sorted({round(rule.y0) for rule in rules if rule.width > 0.8 * width})
    bands: dict[int, Row] = {}
    for at, column in enumerate(body):
        for each in column:
            number = sum(y < each.y - each.size / 3 for y in heights)
            bands.setdefault(number, [[] for _ in columns])[at].append(each)
    if len(bands) < 4:
        return [row for _, band in sorted(bands.items()) for row in rows_by_line(band, columns)]
    rows = []
    for _, band in sorted(bands.items()):
        rows += rows_by_line(band, columns) if holds_several_rows(band, columns) else [band]
    return rows


def _without_empty_columns(table: Table, body: list[list[Cell]]) -> Table:
    """A title that is not quite over its values, or a group's title between them, has made one."""
    rows, columns = table.rows, table.columns
    names = rows[max(table.header_rows - 1, 0)]
    for at in reversed(range(len(columns))):
        if any(row[at] for row in body):
            continue
        nameless = [near for near in (at + 1, at - 1) if 0 < near < len(columns) and not names[near]]
        is_named = names[at] and sum(name is names[at] for name in names) == 1
        if is_named and not nameless:
            continue
        for row in rows:
            title = row.pop(at)
            if nameless and not row[near := nameless[0] - (nameless[0] > at)]:
                row[near] = title
            elif title and not any(cell is title for cell in row):
                row[min(at, len(row) - 1)] += title
        del columns[at]
    return table

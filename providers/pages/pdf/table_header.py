"""The header of a table that has no grid: where it ends, and which columns each of its titles stands over."""

from dataclasses import dataclass
from itertools import pairwise

from .figures import is_an_amount
from .fragments import Box, Cell, Fragment, Line, Span, lines_of
from .table_columns import columns_under

MAX_LINES = 9
_ACROSS = 0.8  # of the table's width


@dataclass(slots=True)
class _Title:
    fragments: list[Fragment]
    columns: range
    is_underlined: bool = False


def count_header_lines(lines: list[Line], columns: list[Span], rules: list[Box]) -> int:
    """It is 0 if nothing sets a header apart."""
    top = lines[: MAX_LINES + 1]
    if len(top) > 2 and _names_each_amount(top[0], top[1]) and len(columns) > len(top[0].fragments):
        return 1
    in_first_column = [columns_under(line.fragments[0], columns).start == 0 for line in top]
    first_values = len(top)
    for at, line in enumerate(top):
        others = line.fragments[in_first_column[at] :]
        may_be_a_row = in_first_column[at] or (in_first_column[0] and len(top[0].fragments) > 2)
        if may_be_a_row and others and 2 * sum(map(is_an_amount, others)) >= len(others):
            first_values = at
            break
    left, right = columns[0][0], columns[-1][1]
    across = [rule for rule in rules if min(rule.x1, right) - max(rule.x0, left) > _ACROSS * (right - left)]
    ruled_off = [at for at in range(1, len(top)) if _is_ruled_off(top[at - 1], top[at], across)]
    names_most = [at for at in ruled_off if 2 * sum(len(line.fragments) for line in top[:at]) >= len(columns)]
    if names_most and names_most[0] <= max(min(first_values, len(top) - 1), 2) + (first_values < len(top)):
        # A rule under the titles of groups may look the same. Those have no title of the first column above them.
        above_values = [at for at in names_most if at <= first_values < len(top)]
        return next((at for at in above_values if any(in_first_column[:at])), names_most[0])
    if first_values < len(top):
        # The name of the first group of rows may stand above the first values.
        while first_values > 1 and in_first_column[first_values - 1] and len(top[first_values - 1].fragments) == 1:
            first_values -= 1
        if in_first_column[0] and len(top[0].fragments) >= len(columns) - 1:  # it may be the whole header
            return next((at for at in range(1, first_values) if not _goes_on(top[at - 1], top[at])), first_values)
        if sum(in_first_column[:first_values]) <= 2 or all(line.bold for line in top[:first_values]):
            return first_values
    bold = next((at for at, line in enumerate(top) if not line.bold), 0)
    return bold if bold <= 3 else 0


def _names_each_amount(line: Line, below: Line) -> bool:
    """A spreadsheet sets words to the left of a column and numbers to the right, so that they may not even meet."""
    if len(line.fragments) != len(below.fragments) or any(map(is_an_amount, line.fragments)):
        return False
    return all(map(is_an_amount, below.fragments))


def _goes_on(above: Line, line: Line) -> bool:
    is_alone = len(line.fragments) == 1 and not line.bold
    is_a_row = line.plain[0].isupper() and (is_alone or (line.x0 < above.fragments[0].x1 and not line.bold))
    return line.y - above.y < 1.4 * line.size and not is_a_row


def _is_ruled_off(above: Line, below: Line, rules: list[Box]) -> bool:
    return any(above.y < rule.y0 < below.y - 0.5 * below.size for rule in rules)


def header_of(lines: list[Line], columns: list[Span], rules: list[Box]) -> list[list[Cell]]:
    """Lines over the same columns are one title. A title over several has a row of its own."""
    stacks: list[list[_Title]] = [[] for _ in columns]
    for number, line in enumerate(lines):
        below = lines[number + 1] if number + 1 < len(lines) else None
        for title in _titles_in(line, below, columns, rules):
            last = stacks[title.columns.start][-1:]
            if last and last[0].columns == title.columns and not last[0].is_underlined:
                last[0].fragments += title.fragments
                last[0].is_underlined = title.is_underlined
            else:
                for at in title.columns:
                    stacks[at].append(title)
    depth = max(map(len, stacks), default=0)
    cells = {id(title): lines_of(title.fragments) for stack in stacks for title in stack}
    rows: list[list[Cell]] = [[] for _ in range(depth)]
    for stack in stacks:
        own = [cells[id(title)] for title in stack]
        filler = own[-1] if stack and len(stack[-1].columns) == 1 else []
        for row, cell in zip(rows, [*own, *[filler] * (depth - len(own))], strict=True):
            row.append(cell)
    return rows


def _titles_in(line: Line, below: Line | None, columns: list[Span], rules: list[Box]) -> list[_Title]:
    titles: list[_Title] = []
    bottom = below.y if below else line.y
    for each in line.fragments:
        under = columns_under(each, columns)
        underlines = [rule for rule in rules if line.y < rule.y0 < bottom and rule.x0 < each.x1 and each.x0 < rule.x1]
        is_underlined = False
        for rule in underlines[:1]:
            ruled = [at for at, (left, right) in enumerate(columns) if rule.x0 < (left + right) / 2 < rule.x1]
            is_its_own = sum(rule.x0 < other.x1 and other.x0 < rule.x1 for other in line.fragments) == 1
            if is_its_own and 1 < len(ruled) < len(columns):
                under, is_underlined = range(ruled[0], ruled[-1] + 1), True
        if titles and under.start < titles[-1].columns.stop:
            titles[-1].fragments.append(each)
            titles[-1].columns = range(titles[-1].columns.start, max(under.stop, titles[-1].columns.stop))
        else:
            titles.append(_Title([each], under, is_underlined))
    if below:
        _widen(titles, columns, below)
    return titles


def _widen(titles: list[_Title], columns: list[Span], below: Line) -> None:
    """A group's title is centred over its columns, and may be shorter than they are."""
    taken = {at for title in titles for at in title.columns} | {0}
    for title in titles:
        first, last = title.columns[0], title.columns[-1]
        own = title.fragments[0]
        middle = (own.x0 + title.fragments[-1].x1) / 2
        is_in_a_gap = any(end < middle < start for (_, end), (start, _) in pairwise(columns))
        is_over_its_own = any(each.x0 - own.size < own.x0 and own.x1 < each.x1 + own.size for each in below.fragments)
        if title.is_underlined or (first == last and (is_over_its_own or not is_in_a_gap)):
            continue
        free_left, free_right = first, last
        while free_left - 1 not in taken and free_left > 0:
            free_left -= 1
        while free_right + 1 not in taken and free_right + 1 < len(columns):
            free_right += 1
        ranges = [(start, end) for start in range(free_left, first + 1) for end in range(last, free_right + 1)]
        centred = [(a, b) for a, b in ranges if abs((columns[a][0] + columns[b][1]) / 2 - middle) < 1.2 * own.size]
        if centred:
            start, end = max(centred, key=lambda pair: pair[1] - pair[0])
            title.columns = range(start, end + 1)
            taken.update(title.columns)

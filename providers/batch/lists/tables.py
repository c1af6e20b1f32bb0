"""A list that is a table: finding its separator, its header and its column of URLs, and reading that column."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from pinned_http import ConfigError

from .columns import Column, columns_of, could_be_meant, names_urls
from .rows import ASK_FOR_HEADINGS, MAX_PREAMBLE, SEPARATORS, NumberedLine, Row, rows_of, unclear_line
from .urls import HTTP_ANYWHERE, STARTS_WITH_HTTP, is_like_a_url, without_markup

_SECOND_URL = re.compile(r"(?i)\s(https?://|www\.)|\n")


class Table(NamedTuple):
    separator: str
    header: Row | None
    column: int
    url_columns: frozenset[int]  # all that may hold URLs


def find_table(sample: list[NumberedLine], name: str) -> Table | None:
    """Return None if the list that begins with these lines is no table."""
    # A cell may hold another separator. So one that gives a column headed as the URLs' is tried first.
    for separator in sorted(SEPARATORS, key=lambda each: not _names_a_column(each, sample, name)):
        table = _table_with(separator, sample, name)
        if table is not None:
            return table
    return None


def urls_in_table(lines: Iterable[NumberedLine], table: Table, name: str) -> Iterator[str]:
    header = table.header
    has_begun = header is not None
    for row in rows_of(lines, table.separator, name):
        if header and (row.number <= header.number or row.cells == header.cells):
            continue
        text = without_markup(row.cell(table.column))
        if not is_like_a_url(text):
            is_a_title = not (has_begun or row.has_url)
            if row.is_note or is_a_title:
                continue
            text = _from_another_cell(row, table, text)
        has_begun = True
        if not _fits(row, table, text):
            remedy = "give each row one URL, in its column, and put quotes round a cell that holds the separator"
            raise ConfigError(f"{name}, line {row.number}, does not fit the table; {remedy}")
        yield text


def _rows_in(sample: list[NumberedLine], separator: str, name: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(ConfigError):  # the sample may end in the middle of a row
        rows.extend(rows_of(sample, separator, name))
    return rows


def _names_a_column(separator: str, sample: list[NumberedLine], name: str) -> bool:
    rows = _rows_in(sample, separator, name)
    header = _header_of(rows, separator)
    if header is None or not any(map(names_urls, header.cells)):
        return False
    return all(separator in row.text for row in rows if row.number > header.number and row.has_url)


def _table_with(separator: str, sample: list[NumberedLine], name: str) -> Table | None:
    rows = _rows_in(sample, separator, name)
    header = _header_of(rows, separator)
    headings: list[str] = []
    if header is not None:
        headings = header.cells
        body = [row for row in rows if row.number > header.number]
    else:
        body = [row for row in rows if row.has_url and (not row.is_note or len(row.cells) > 1)]
        if not _is_a_table_with_no_header(body, separator, name):
            return None

    columns = columns_of(headings, [row.cells for row in body if row.has_url or not row.is_note])
    meant = could_be_meant(columns)
    if not meant:
        return None
    if len(meant) > 1:
        raise _unclear_column(name, meant)
    place = meant[0].place
    return Table(separator, header, place, _url_columns(columns, body, place))


def _is_a_table_with_no_header(rows: list[Row], separator: str, name: str) -> bool:
    """Raise if it could as well be one as not."""
    if rows and all(row.is_plainly_split(separator) for row in rows):
        return True
    if len(rows) > 1 and all(_may_be_a_row(row) and len(row.cells) == len(rows[0].cells) for row in rows):
        raise unclear_line(name, rows[0].number)
    return False


def _may_be_a_row(row: Row) -> bool:
    """As against a URL with a list in its query, or a name such as `Paris,_Texas`."""
    first, *rest = row.cells
    if not rest or re.search(r"[=@][^/]*$", first):
        return False
    return not re.search(r"^[_+%]|[=&]|/\D", "".join(rest))


def _url_columns(columns: list[Column], body: list[Row], chosen: int) -> frozenset[int]:
    places = {column.place for column in columns if names_urls(column.heading)}
    for row in body:
        if is_like_a_url(row.cell(chosen)):
            places.update(place for place, cell in enumerate(row.cells) if HTTP_ANYWHERE.search(cell))
    return frozenset(places)


def _header_of(rows: list[Row], separator: str) -> Row | None:
    """It has a word for a URL in it, or else is as wide as the rows under it."""
    candidates = _rows_above_the_urls(rows, separator)
    body = [row for row in rows if row.has_url and not row.is_note]
    for row in candidates:
        if _heads_columns(row, body, separator) and any(map(names_urls, row.cells)):
            return row

    if not body or not all(separator in row.text for row in body):
        return None
    above = [row for row in candidates if row.number < body[0].number and not row.is_note]
    if not above:
        return None
    width = len(above[-1].cells)
    if width > 1 and all(len(row.cells) <= width for row in body):
        return above[-1]
    return None


def _rows_above_the_urls(rows: list[Row], separator: str) -> list[Row]:
    above = []
    for row in rows[:MAX_PREAMBLE]:
        # A note, or a label such as "Source:", may hold a URL that is not one of the list.
        is_a_remark = row.is_note or row.cells[0].endswith(":")
        if any(map(STARTS_WITH_HTTP.match, row.cells)) and not is_a_remark:
            break
        if separator in row.text and not row.has_url:
            above.append(row)
    return above


def _heads_columns(row: Row, body: list[Row], separator: str) -> bool:
    are_split = [separator in each.text for each in body if each.number > row.number]
    # A lone "#" is the heading of a column of row numbers, and no note.
    if row.is_note and row.cells[0] != "#":
        return all(are_split)
    return len(row.cells) > 1 or any(are_split)


def _from_another_cell(row: Row, table: Table, text: str) -> str:
    """For lines that were pasted together from several lists, or added to one by hand. `text` is the usual cell's."""
    is_a_bare_line = len(row.cells) == 1 and table.separator not in row.text
    if is_a_bare_line or (text and not table.header):
        for cell in row.cells:
            if is_like_a_url(cell):
                return cell
    return text


def _fits(row: Row, table: Table, text: str) -> bool:
    if _SECOND_URL.search(text):
        return False
    if not is_like_a_url(text):
        elsewhere = [cell for place, cell in enumerate(row.cells) if place not in table.url_columns]
        if any(map(HTTP_ANYWHERE.search, elsewhere)):
            return False
    if table.header is None:
        return True
    # A separator with a space after it is a sentence's, and no URL's.
    width = len(row.cells) - row.text.count(f"{table.separator} ")
    header_width = max(len(table.header.cells), table.header.text.count(table.separator) + 1)
    return width <= header_width


def _unclear_column(name: str, columns: list[Column]) -> ConfigError:
    which = " and ".join(map(_label_of, columns[:5]))
    remedy = f"{ASK_FOR_HEADINGS}, and no word for a URL over the others"
    return ConfigError(f"{name} has URLs in the columns {which}; {remedy}")


def _label_of(column: Column) -> str:
    if column.heading:
        return repr(column.heading[:50])
    return str(column.place + 1)

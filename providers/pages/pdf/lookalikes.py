"""What stands in rows and columns, and is no table."""

import re
from contextlib import suppress
from itertools import pairwise

from .figures import is_a_figure, is_a_value
from .fragments import Cell, Line, Table
from .spelling import BULLETS

_LABEL = re.compile(rf"[{BULLETS}*–—-]|[(\[]?(?:\d{{1,3}}|[a-zA-Z]|[ivx]{{1,4}})[.)\]]|\[\w+\]|[^\0-\u024f]")
_CLAUSE = re.compile(r"(?:\w+ )?(?:\d{1,3}|[IVXL]{1,6})(?:\.\d{1,3})*\.?")
_TICKS = 4  # on an axis


def is_text(table: Table) -> bool:
    """A list, code with comments, or lines that only happen to have a gap."""
    if len(table.columns) < 2:
        return True
    columns = [[line for row in table.rows for line in row[at]] for at in range(len(table.columns))]
    labels = [line for line in columns[0] if len(line.text) < 8]
    is_a_list = (
        len(columns) <= 3 and len(labels) == len(columns[0]) and all(_LABEL.fullmatch(it.plain) for it in labels)
    )
    is_a_list = is_a_list and (len(columns) == 2 or not columns[0] or not columns[0][0].plain[0].isalnum())
    is_code = all(line.fragments[0].starts_mono for line in columns[0])
    is_commented_code = is_code and any(line.text[0] in "#/" for line in columns[-1])
    is_sparse = sum(len(column) > 1 for column in columns) < max(2, len(columns) / 2)
    wrapped = [line for line in columns[0] if line.plain[0].islower() and line.text.count(" ") > 3]
    is_prose = len(columns) == 2 and len(wrapped) > 0.7 * len(columns[0])
    return is_a_list or is_commented_code or is_sparse or is_prose


def are_clauses(lines: list[Line]) -> bool:
    """Whether these lines of several fragments are each a label and its words, at more than one depth."""
    for line in lines:
        label = " ".join(line.fragments[0].words)
        if len(line.fragments) > 2 or is_a_figure(line.fragments[1]):
            return False
        if not (_LABEL.fullmatch(label) or _CLAUSE.fullmatch(label)):
            return False
    starts = [line.fragments[1].x0 for line in lines]
    return bool(lines) and max(starts) - min(starts) > lines[0].size


def is_a_chart(table: Table) -> bool:
    """Its axis counts down in even steps, and little stands beside that. Or its values are scattered, with no names."""
    texts = [[_text_of(cell) for cell in row] for row in table.rows]
    filled = [text for row in texts for text in row if text]
    share = len({id(cell) for row in table.rows for cell in row if cell}) / (len(texts) * len(table.columns))
    if share < 0.6 and all(is_a_value(word) for text in filled for word in text.split()):
        return True
    axes = [at for at in range(len(table.columns)) if _is_an_axis([row[at] for row in texts])]
    beside = [text for row in texts for at, text in enumerate(row) if at not in axes]
    return bool(axes) and sum(map(bool, beside)) <= 0.55 * len(beside)


def _text_of(cell: Cell) -> str:
    return " ".join(line.plain for line in cell)


def _is_an_axis(texts: list[str]) -> bool:
    numbers = []
    for word in " ".join(texts).split():
        with suppress(ValueError):
            numbers.append(float(word.strip("%$€£").replace(",", "").replace("−", "-")))
    steps = [round(above - below, 6) for above, below in pairwise(numbers)]
    usual = max(set(steps), key=steps.count, default=0)
    is_of_years = all(1900 < number < 2100 for number in numbers)
    return usual > 0 and steps.count(usual) >= max(_TICKS - 1, 0.6 * len(steps)) and not is_of_years

"""Lists of URLs as people save them.

A list is first tried as a table. Only if it is none is a line that starts with `#` a note whatever else it holds.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO

from pinned_http import ConfigError

from .plain_lines import urls_in_lines
from .rows import lines_of
from .tables import find_table, urls_in_table
from .urls import typed_url

_SAMPLE = 500  # the lines by which a list is judged
_JSON_START = re.compile(r'\s*(\[\s*["{]|\{\s*")')


def urls_in(file: BinaryIO, name: str) -> Iterator[str]:
    """One URL a line, or a table with a column of URLs. Blank lines, `#` notes, titles and headings are passed over."""
    rest = lines_of(file, name)
    sample = list(islice(rest, _SAMPLE))
    if _JSON_START.match("".join(text for _, text in sample[:5])):
        raise ConfigError(f"{name} is JSON; give one URL on each line, or a table")

    table = find_table(sample, name)
    lines = chain(sample, rest)
    if table is None:
        texts = urls_in_lines(lines, name)
    else:
        texts = urls_in_table(lines, table, name)
    return (typed_url(text) for text in texts if text)

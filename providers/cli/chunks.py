"""`--chunks`, which batch and crawl share."""

from collections.abc import Iterable

import click

from ..batch.chunk_file import chunk_lines, write_chunks
from ..batch.line import Line
from ..pages.markdown.chunks import CHUNK_LENGTH
from .options import F
from .output import emit_bytes


def chunk_options(command: F) -> F:
    where = click.option(
        "--chunks", metavar="FILE", help="Also write every page's chunks here, as JSON lines; - is stdout."
    )
    length = click.option(
        "--chunk-length", type=click.IntRange(1), default=CHUNK_LENGTH, show_default=True, metavar="N",
        help="The most characters in a chunk.",
    )  # fmt: skip
    return where(length(command))


def write(path: str, items: Iterable[Line], max_length: int) -> None:
    lines = chunk_lines(items, max_length)
    if path == "-":
        for line in lines:
            emit_bytes(line)
    else:
        write_chunks(path, lines)

"""What `batch` and `crawl` share: how fast they go, and `--chunks`."""

from collections.abc import Iterable

import click

from ..batch.chunk_file import chunk_lines, write_chunks
from ..batch.line import Line
from ..batch.scheduler import CONCURRENCY, PACE, PER_HOST
from ..pages.markdown.chunk import CHUNK_LENGTH
from .options import all_of
from .output import emit_bytes

pacing = all_of(
    click.option(
        "--concurrency", type=click.IntRange(1, 1000), default=CONCURRENCY, show_default=True, help="Fetches at once."
    ),
    click.option(
        "--per-host", type=click.IntRange(1), default=PER_HOST, show_default=True, help="Fetches at once from one host."
    ),
    click.option("--pace", type=float, default=PACE, show_default=True, help="Seconds between fetches from one host."),
    click.option("--user-agent", metavar="TEXT", help="The User-Agent to send, and to look for in robots.txt."),
)
chunk_options = all_of(
    click.option("--chunks", metavar="FILE", help="Also write every page's chunks here, as JSON lines; - is stdout."),
    click.option(
        "--chunk-length", type=click.IntRange(1), default=CHUNK_LENGTH, show_default=True, metavar="N",
        help="The most characters in a chunk.",
    ),
)  # fmt: skip


def output_chunks(path: str, items: Iterable[Line], max_length: int) -> None:
    lines = chunk_lines(items, max_length)
    if path == "-":
        for line in lines:
            emit_bytes(line)
    else:
        write_chunks(path, lines)

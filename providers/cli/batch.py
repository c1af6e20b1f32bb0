"""batch."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import BinaryIO, Unpack

import click

from . import options
from .chunks import chunk_options, write
from .output import FAILED, REFUSED, ProgressLine, emit_json, say
from .reading import ReadingFlags, pacing, reading_from, reading_options


@click.command()
@click.argument("file", type=click.File("rb"))
@options.once("-o", "--output", metavar="FILE", help="Write here, and skip the URLs that it already has.")
@pacing
@chunk_options
@options.ignore_robots
@reading_options
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@options.session_options
def batch(
    file: BinaryIO, output: str | None, concurrency: int, per_host: int, pace: float, chunks: str | None,
    chunk_length: int, **flags: Unpack[ReadingFlags],
) -> None:  # fmt: skip
    """Read the URLs in FILE, one a line, and print a JSON line for each.

    A URL that is refused or fails gets its line and stops nothing. Run it again with the same -o to resume, and
    to retry what failed for a passing reason.
    """
    from ..batch.chunk_file import require_replaceable
    from ..batch.journal import Journal
    from ..batch.line import Line
    from ..batch.lists.backlog import OPTIONS_KEY, Backlog
    from ..batch.lists.url_list import urls_in
    from ..batch.options_digest import text_options_digest
    from ..reader.attempts import Plan

    counts, reading = Counter[str](), reading_from(flags)
    shape = text_options_digest(Plan.of(reading))
    if chunks not in (None, "-"):
        require_replaceable(str(chunks), *filter(None, [output]))
    with ExitStack() as stack:
        session = stack.enter_context(options.session_from(flags))
        backlog = stack.enter_context(closing(Backlog(urls_in(file, file.name), session.runtime.secrets)))
        journal = None if output in (None, "-") else stack.enter_context(Journal(str(output)))
        if journal is not None:
            backlog.resume(journal, shape)
        listed, before, ok_before = backlog.counts()
        progress = stack.enter_context(ProgressLine(log_every=10))
        items = session.read_many(backlog, concurrency=concurrency, per_host=per_host, pace=pace, **reading)

        def written() -> Iterator[Line]:
            for item in stack.enter_context(closing(items)):
                line = item.to_dict() | ({OPTIONS_KEY: shape} if shape else {})
                if journal is not None:
                    journal.append(line)
                elif chunks != "-":
                    emit_json(line)
                elif item.error:  # stdout has the chunks, and they would not show it
                    say(f"{item.status}: {item.url}: {item.error.message}")
                counts[item.status] += 1
                progress.show(f"{before + counts.total()} of {listed}")
                yield line

        if chunks is not None and journal is None:
            write(chunks, written(), chunk_length)
        else:
            deque(written(), maxlen=0)
            if chunks is not None and journal is not None:
                write(chunks, journal.lines(), chunk_length)
    earlier = f", {before} done before" if before else ""
    say(f"{listed} URLs: {counts['ok']} ok, {counts['refused']} refused, {counts['error']} failed{earlier}")
    if not (counts["ok"] if counts else ok_before or not listed):
        raise click.exceptions.Exit(REFUSED if counts["refused"] and not counts["error"] else FAILED)

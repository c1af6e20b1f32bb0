"""`pinned-http batch`."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import BinaryIO, Unpack

import click

from ...batch.chunk_file import require_replaceable
from ...batch.item import BatchItem
from ...batch.line import Line
from ...batch.lists.resumable import ResumableList
from ...batch.lists.url_list import urls_in
from ...reader.attempts import Plan
from .. import options
from ..batch_options import chunk_options, output_chunks, pacing
from ..output import FAILED, REFUSED, ProgressLine, emit_json, say
from ..reading_options import ReadingFlags, reading_from, reading_options
from ..unread_styles import UnreadStyles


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
    if output == "-":
        output = None
    reading = reading_from(flags)
    plan = Plan.of(reading)
    if chunks not in (None, "-"):
        require_replaceable(str(chunks), *filter(None, [output]))

    with ExitStack() as stack:
        session = stack.enter_context(options.session_from(flags))
        urls = urls_in(file, file.name)
        run = stack.enter_context(closing(ResumableList(urls, session.runtime.secrets, plan, output)))
        progress = stack.enter_context(ProgressLine(log_every=10))
        items = session.read_many(run.pending, concurrency=concurrency, per_host=per_host, pace=pace, **reading)
        stack.enter_context(closing(items))
        unread_styles = UnreadStyles()

        def new_lines() -> Iterator[Line]:
            for item in items:
                line = run.record(item)
                if output is None:
                    _print_item(item, line, stdout_has_chunks=chunks == "-")
                if item.page and (warning := unread_styles.warning_for(item.page.unread_styles)):
                    progress.clear()
                    say(warning)
                progress.show(f"{run.at_start.done + run.statuses.total()} of {run.at_start.listed}")
                yield line

        if chunks is not None and output is None:
            output_chunks(chunks, new_lines(), chunk_length)
        else:
            for _ in new_lines():
                pass
            if chunks is not None:
                output_chunks(chunks, run.stored_lines(), chunk_length)

    say(_in_words(run))
    if not run.has_succeeded:
        were_all_refused = run.statuses["refused"] and not run.statuses["error"]
        raise click.exceptions.Exit(REFUSED if were_all_refused else FAILED)


def _print_item(item: BatchItem, line: Line, *, stdout_has_chunks: bool) -> None:
    if not stdout_has_chunks:
        emit_json(line)
    elif item.error:  # the chunks would not show it
        say(f"{item.status}: {item.url}: {item.error.message}")


def _in_words(run: ResumableList) -> str:
    counts = run.statuses
    words = f"{run.at_start.listed} URLs: {counts['ok']} ok, {counts['refused']} refused, {counts['error']} failed"
    if run.at_start.done:
        words += f", {run.at_start.done} done before"
    return words

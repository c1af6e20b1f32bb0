"""`pinned-http crawl`."""

import os
from typing import Unpack, cast

import click

from ...batch.chunk_file import require_replaceable
from ...batch.crawl.options import MAX_DEPTH, MAX_PAGES, CrawlOptions
from ...batch.journal import Journal
from ...batch.lists.urls import typed_url
from ...batch.mirror.folder import INDEX, UNFINISHED
from ...batch.mirror.index_entry import FRESH, Change, IndexEntry
from ...batch.mirror.mirror import MirrorOptions
from ...batch.mirror.report import Listener, Summary
from .. import options
from ..batch_options import chunk_options, output_chunks, pacing
from ..output import CLOSED, FAILED, REFUSED, ProgressLine, emit, say
from ..reading_options import ReadingFlags, reading_from, reading_options
from ..unread_styles import UnreadStyles

_SKIPPED = {
    "outside_crawl": "out of scope", "crawl_limit": "past the limit", "robots_disallowed": "robots.txt",
    "users_file": "your own file",
}  # fmt: skip


@click.command()
@click.argument("url")
@options.once("-o", "--output", metavar="FOLDER", required=True, help="Where the files and their index go.")
@click.option("--include", multiple=True, metavar="PATTERN", help="Take these paths or URLs, in place of the folder.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave out these paths or URLs, such as '*/print/*'.")
@click.option("--max-pages", type=click.IntRange(1), default=MAX_PAGES, show_default=True)
@click.option("--max-depth", type=click.IntRange(0), default=MAX_DEPTH, show_default=True, help="In links from URL.")
@pacing
@chunk_options
@options.ignore_robots
@reading_options
@options.session_options
def crawl(
    url: str, output: str, include: tuple[str, ...], exclude: tuple[str, ...], max_pages: int, max_depth: int,
    concurrency: int, per_host: int, pace: float, chunks: str | None, chunk_length: int,
    **flags: Unpack[ReadingFlags],
) -> None:  # fmt: skip
    """Save the pages under URL's folder as Markdown files.

    It prints a line for each page that is new, changed or gone. Run it again to resume, or to refresh the files.
    """
    crawl_options = CrawlOptions(
        include=include, exclude=exclude, max_pages=max_pages, max_depth=max_depth, concurrency=concurrency,
        per_host=per_host, pace=pace,
    )  # fmt: skip
    crawl_options.update(cast(CrawlOptions, reading_from(flags)))
    index = os.path.join(output, INDEX)
    if chunks not in (None, "-"):
        require_replaceable(str(chunks), output, index, os.path.join(output, UNFINISHED))
    with options.session_from(flags) as session, ProgressLine(log_every=10) as progress:
        terminal = _Terminal(progress, prints=chunks != "-")
        _, summary = session._mirror(typed_url(url), output, cast(MirrorOptions, crawl_options), terminal)
    if chunks is not None:
        with Journal(index) as pages:
            output_chunks(chunks, pages.lines(), chunk_length)
    say(_in_words(summary))
    if summary.limit:
        say(f"warning: {summary.limit}; raise --max-pages or --max-depth for more")
    if not any(summary.changes[change] for change in FRESH):
        raise click.exceptions.Exit(REFUSED if summary.all_refused else FAILED)


class _Terminal(Listener):
    def __init__(self, progress: ProgressLine, *, prints: bool) -> None:
        self._progress = progress
        self._scope = ""
        self._unread_styles = UnreadStyles()
        self._prints = prints and "stdout" not in CLOSED  # the files are what was asked for

    def scope(self, words: str) -> None:
        if words != self._scope:
            self._scope = words
            self._say(f"scope: {words}")

    def warning(self, words: str) -> None:
        self._say(f"warning: {words}")

    def settled(self, entry: IndexEntry) -> None:
        change = entry.facts.change
        url = entry.item.url
        printed = change in (Change.NEW, Change.CHANGED, Change.GONE)
        if printed and self._prints:
            self._progress.clear()
            emit(f"{change}\t{url}")
        if entry.facts.problem:
            label = "warning" if printed or change in FRESH else change
            self._say(f"{label}: {url}: {_briefly(entry.facts.problem, url)}")
        if change in FRESH and (warning := self._unread_styles.warning_for(entry.page.unread_styles or ())):
            self._say(warning)

    def progress(self, done: int, waiting: int) -> None:
        self._progress.show(f"{done} pages done, {waiting} waiting")

    def _say(self, words: str) -> None:
        self._progress.clear()
        say(words)


def _briefly(problem: str, url: str) -> str:
    """An error starts with its origin, which the URL has just given."""
    origin, _, rest = problem.partition(": ")
    return rest if url.startswith(f"{origin}/") else problem


def _in_words(summary: Summary) -> str:
    reasons = [f"{_SKIPPED.get(why, why.replace('_', ' '))}: {count}" for why, count in summary.skipped.most_common()]
    parts = []
    for change in Change:
        part = f"{summary.changes[change]} {change}"
        if change is Change.SKIPPED and reasons:
            part += f" ({', '.join(reasons)})"
        parts.append(part)
    return ", ".join(parts)

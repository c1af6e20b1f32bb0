"""crawl."""

from typing import Unpack, cast

import click

from ..batch.blocking import items_of
from ..batch.crawl import MAX_DEPTH, MAX_PAGES, CrawlOptions
from ..batch.journal import Line
from ..batch.lists import typed_url
from ..batch.mirror import Change, Mirror
from ..rules.options import checked
from . import options
from .output import CLOSED, FAILED, REFUSED, ProgressLine, emit, say


@click.command()
@click.argument("url")
@click.option("-o", "--output", metavar="FOLDER", required=True, help="Where the files and their index go.")
@click.option("--include", multiple=True, metavar="PATTERN", help="Take these paths or URLs, in place of the folder.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave out these paths or URLs, such as '*/print/*'.")
@click.option("--max-pages", type=click.IntRange(1), default=MAX_PAGES, show_default=True)
@click.option("--max-depth", type=click.IntRange(0), default=MAX_DEPTH, show_default=True, help="In links from URL.")
@options.pacing
@options.ignore_robots
@options.reading
@options.session_options
def crawl(
    url: str, output: str, include: tuple[str, ...], exclude: tuple[str, ...], max_pages: int, max_depth: int,
    concurrency: int, per_host: int, pace: float, **flags: Unpack[options.ReadingFlags],
) -> None:  # fmt: skip
    """Save the pages under URL's folder as Markdown files.

    It prints a line for each page that is new, changed or gone. Run it again to resume, or to refresh the files.
    """
    how = CrawlOptions(
        include=include, exclude=exclude, max_pages=max_pages, max_depth=max_depth, concurrency=concurrency,
        per_host=per_host, pace=pace,
    )  # fmt: skip
    how.update(cast(CrawlOptions, options.reading_from(flags)))
    with options.session_from(flags) as session, ProgressLine(log_every=10) as progress:

        def report(change: Change, line: Line) -> None:
            if change is not Change.UNCHANGED:
                progress.clear()
            if change in (Change.NEW, Change.CHANGED, Change.GONE):
                if "stdout" not in CLOSED:  # the files are what was asked for
                    emit(f"{change}\t{line['url']}")
            elif why := line["crawl"].get("problem") or (line["error"] or line["refusal"] or {}).get("message"):
                say(f"{change}: {line['url']}: {why}")
            progress.show(f"{mirror.counts.total()} pages done, {mirror.waiting} waiting")

        mirror = Mirror(
            session.runtime, session.reader, typed_url(url), checked(how, CrawlOptions, "crawl"), output, report
        )
        try:
            refused = {item.status for item in items_of(mirror)} == {"refused"}
            mirror.finish()
        finally:
            mirror.release()
    counts = mirror.counts
    say(", ".join(f"{counts[change]} {change}" for change in Change))
    if mirror.limit:
        say(f"warning: {mirror.limit}; raise --max-pages or --max-depth for more")
    if not (counts[Change.NEW] or counts[Change.CHANGED] or counts[Change.UNCHANGED]):
        raise click.exceptions.Exit(REFUSED if refused else FAILED)

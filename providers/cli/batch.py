"""batch."""

import json
import os
import sys
from collections import Counter
from contextlib import ExitStack, closing
from typing import Any, BinaryIO

import click

from pinned_http import ConfigError

from . import options
from .output import ProgressLine, say


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("-o", "--output", metavar="FILE", help="Append here, and skip the URLs that it already has.")
@click.option("--concurrency", type=click.IntRange(1, 1000), default=16, show_default=True, help="Fetches at once.")
@click.option("--per-host", type=click.IntRange(1), default=2, show_default=True, help="Fetches at once from one host.")
@click.option("--pace", type=float, default=0.5, show_default=True, help="Seconds between fetches from one host.")
@options.ignore_robots
@options.max_bytes
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@options.session_options
def batch(
    file: BinaryIO,
    output: str | None,
    concurrency: int,
    per_host: int,
    pace: float,
    max_bytes: int | None,
    **flags: Any,
) -> None:
    """Read the URLs in FILE, one a line, and print a JSON line for each.

    A bad URL gets its line and stops nothing. To resume, run it again with the same -o.
    """
    from ..batch.item import shown
    from ..batch.journal import Backlog, finished_in
    from ..batch.lists import urls_in

    counts: Counter[str] = Counter()
    with ExitStack() as stack:
        session = stack.enter_context(options.session_from(**flags))
        backlog = stack.enter_context(closing(Backlog()))
        backlog.add((url, shown(session._fetcher, url)) for url in urls_in(file, file.name))
        out = sys.stdout.buffer
        if output not in (None, "-"):
            out = stack.enter_context(_locked(output))
            backlog.mark_done(finished_in(out, output) if os.path.isfile(output) else ())
        listed, before = backlog.counts()
        with ProgressLine(log_every=10) as line:
            items = session.read_many(
                backlog, concurrency=concurrency, per_host=per_host, pace=pace, max_bytes=max_bytes
            )
            for item in stack.enter_context(closing(items)):
                out.write(json.dumps(item.to_dict()).encode() + b"\n")
                out.flush()
                counts[item.status] += 1
                line.show(f"{before + counts.total()} of {listed}")
    earlier = f", {before} done before" if before else ""
    say(f"{listed} URLs: {counts['ok']} ok, {counts['refused']} refused, {counts['error']} failed{earlier}")


def _locked(path: str) -> BinaryIO:
    file = open(path, "a+b" if os.path.isfile(path) or not os.path.exists(path) else "ab")  # noqa: SIM115
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise ConfigError(f"another batch is writing to {path}") from None
    return file

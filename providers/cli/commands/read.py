"""`pinned-http read`."""

from typing import Unpack, cast

import click

from ...batch.lists.urls import is_like_a_path, typed_url
from ...pages.page import Page
from ...reader.attempts import ReadOptions
from .. import options
from ..output import FAILED, emit_json, problems_as_json, say
from ..page_output import emit_markdown, say_notes
from ..reading_options import ReadingFlags, reading_from, reading_options


@click.command()
@click.argument("url")
@reading_options
@options.as_json
@options.session_options
def read(url: str, as_json: bool, **flags: Unpack[ReadingFlags]) -> None:
    """Print a page as Markdown, and its receipt on stderr.

    A bare host means https. It fails if the reply is a challenge, or anything else but the page.
    """
    if is_like_a_path(url):
        raise click.UsageError("read takes a URL, and never opens a file; for a file, use pinned-http extract FILE")
    with problems_as_json(as_json), options.session_from(flags) as session:
        page = session._read(typed_url(url), cast(ReadOptions, reading_from(flags)), text_only=not as_json)
    if as_json:
        emit_json(page.to_dict())
    else:
        _print_page(page)
    say_notes(page)
    if not page.verdict.ok:
        message = f"error: the verdict is {page.verdict.explain()}"
        if page.verdict.kind == "needs_javascript" and not page.renderer:
            message += "; try --render auto"
        say(message)
        raise click.exceptions.Exit(FAILED)


def _print_page(page: Page) -> None:
    emit_markdown(page)
    if page.renderer:
        receipt = f"rendered by {page.renderer}"
    else:
        receipt = f"{page.byte_count} bytes, {page.body_sha256}, {page.source}"
    say(f"{page.url}: {page.status_code}, {receipt}, {page.method}")

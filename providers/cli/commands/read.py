"""`pinned-http read`."""

import sys
from typing import Unpack, cast

import click

from ...batch.lists.urls import typed_url
from ...pages.page import Page, much_omitted
from ...reader.attempts import ReadOptions
from .. import options
from ..output import FAILED, emit, emit_json, problems_as_json, say
from ..reading_options import ReadingFlags, reading_from, reading_options
from ..unread_styles import UnreadStyles


@click.command()
@click.argument("url")
@reading_options
@options.as_json
@options.session_options
def read(url: str, as_json: bool, **flags: Unpack[ReadingFlags]) -> None:
    """Print a page as Markdown, and its receipt on stderr.

    A bare host means https. It fails if the reply is a challenge, or anything else but the page.
    """
    with problems_as_json(as_json), options.session_from(flags) as session:
        page = session._read(typed_url(url), cast(ReadOptions, reading_from(flags)), text_only=not as_json)
    if as_json:
        emit_json(page.to_dict())
    else:
        _print_page(page)
    _say_notes(page)
    if not page.verdict.ok:
        message = f"error: the verdict is {page.verdict.explain()}"
        if page.verdict.kind == "needs_javascript" and not page.renderer:
            message += "; try --render auto"
        say(message)
        raise click.exceptions.Exit(FAILED)


def _print_page(page: Page) -> None:
    if not page.verdict.turned_away:
        # A pipe gets a text file exactly as it was served.
        is_exact = page.method == "verbatim" and not sys.stdout.isatty()
        emit(page.markdown, end="" if is_exact else "\n")
    if page.renderer:
        receipt = f"rendered by {page.renderer}"
    else:
        receipt = f"{page.byte_count} bytes, {page.body_sha256}, {page.source}"
    say(f"{page.url}: {page.status_code}, {receipt}, {page.method}")


def _say_notes(page: Page) -> None:
    omitted = much_omitted(page)
    if omitted:
        say(f"note: {omitted} visible characters were not selected; --whole-page keeps them")
    if page.hidden:
        say(f"note: {page.hidden} characters were left out, because no person would see them")
    if warning := UnreadStyles().warning_for(page.unread_styles):
        say(warning)
    if page.verdict.ok and page.verdict.evidence:
        say(f"warning: {page.verdict.evidence[0]}")
    if page.truncated:
        say("warning: this is only part of the page; it was cut off, or is past --max-bytes or an extraction limit")

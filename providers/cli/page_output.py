"""Printing one page, and what is to be said of it."""

import sys

from ..pages.page import Page, much_omitted
from .output import emit, say
from .unread_styles import UnreadStyles


def emit_markdown(page: Page) -> None:
    if not page.verdict.turned_away:
        # A pipe gets a text file exactly as it was served.
        is_exact = page.method == "verbatim" and not sys.stdout.isatty()
        emit(page.markdown, end="" if is_exact else "\n")


def say_notes(page: Page) -> None:
    omitted = much_omitted(page)
    if omitted:
        say(f"note: {omitted} visible characters were not selected; --whole-page keeps them")
    if page.hidden:
        say(f"note: {page.hidden} characters were left out, because no person would see them")
    if warning := UnreadStyles().warning_for(page.unread_styles):
        say(warning)
    if page.verdict.ok and page.verdict.evidence:
        say(f"warning: {page.verdict.evidence[0]}")
    if page.ocr_pages:
        say(f"note: the text of {len(page.ocr_pages)} page(s) was recognised from a picture, and may have mistakes")
    if page.truncated:
        say("warning: this is only part of the page; it was cut off, or is past --max-bytes or an extraction limit")

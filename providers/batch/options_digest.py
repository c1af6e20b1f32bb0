"""Digests of the options that a page was read with. They are stored, so that a later run can tell if its own differ."""

from dataclasses import replace

import msgspec

from ..pages.document.body import ReadingOptions
from ..reader.attempts import Plan, Render
from ..rules.credentials import Pairs
from ..rules.digests import digest


def options_digest(plan: Plan, headers: Pairs) -> str:
    """For a crawl's index."""
    reading = msgspec.to_builtins(replace(plan.reading, max_bytes=None))  # a page that it cuts says so
    if plan.reading.styles:  # stored digests that do not have this key must go on matching
        del reading["styles"]
    return digest(msgspec.json.encode([reading, plan.render, sorted(plan.needs), sorted(headers)]))


def text_options_digest(plan: Plan) -> str | None:
    """For a batch file. It covers the options that change a good page's text, and is None for the usual ones."""
    render: Render = "never"
    if plan.render == "always":
        render = "always"
    text_options = Plan(replace(plan.reading, max_bytes=None), plan.needs, render)
    if text_options == Plan(ReadingOptions()):
        return None
    return options_digest(text_options, ())

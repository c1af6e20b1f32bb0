"""Whether a saved page is what this run would make of the same bytes. Only then may the server say "not modified"."""

from dataclasses import replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version

import msgspec

from pinned_http import __version__

from ..pages.document.body import ReadingOptions
from ..reader.attempts import Plan
from ..rules.credentials import Pairs
from ..rules.digests import digest
from ..rules.secrets import REDACTED
from .entries import Entry


def recipe_of(plan: Plan, headers: Pairs) -> str:
    reading = replace(plan.reading, max_bytes=None)  # a page that it cuts says so
    return digest(msgspec.json.encode([reading, plan.render, sorted(plan.needs), sorted(headers)]))


def shape_of(plan: Plan) -> str | None:
    """Return a digest of the options that change a good page's text, or None if they are the usual ones."""
    shape = Plan(replace(plan.reading, max_bytes=None), plan.needs, "always" if plan.render == "always" else "never")
    return None if shape == Plan(ReadingOptions()) else recipe_of(shape, ())


def follows(entry: Entry, recipe: str) -> bool:
    facts, page = entry.facts, entry.item["page"]
    return facts.recipe == recipe and not (facts.partial or page["truncated"]) and _is_installed(page["engine"])


def validators_of(entry: Entry) -> Pairs:
    page = entry.item["page"]
    pairs = ("If-None-Match", page["etag"]), ("If-Modified-Since", page["last_modified"])
    return tuple((name, value) for name, value in pairs if value and value.isprintable() and REDACTED not in value)


@cache
def _is_installed(engine: str) -> bool:
    parts = (part.partition(" ")[::2] for part in engine.split("; "))
    try:
        return all(number == (__version__ if name == "pinned-http" else version(name)) for name, number in parts)
    except (PackageNotFoundError, ValueError):
        return False

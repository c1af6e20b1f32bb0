"""`pinned-http search`."""

from typing import Unpack

import click

from ...fetch.settings import SessionOptions
from .. import options
from ..output import EXIT_STATUS, emit, say


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@click.option("--limit", type=int, default=10, show_default=True, help="How many results; at most 50.")
@click.option("--max-age-hours", type=float, metavar="N", help="Drop results older than this. Undated ones are kept.")
@click.option("--language", default="en", show_default=True)
@click.option("--backend", metavar="NAME", help="searxng, brave or tavily, in place of the configured one.")
@click.option("--instance-url", metavar="URL", help="The address of a SearXNG instance.")
@options.as_json
@options.session_options
def search(
    words: tuple[str, ...], limit: int, max_age_hours: float | None, language: str, backend: str | None,
    instance_url: str | None, as_json: bool, **flags: Unpack[options.Flags],
) -> None:  # fmt: skip
    """Search the web, through the configured backend.

    \b
    With no network:
      pinned-http search "tide pools" --instance-url https://fixture.invalid/searxng
    """
    from ...session.blocking import Session

    query = " ".join(words)
    with options.options_from(flags) as settings:
        if backend or instance_url:
            _choose_backend(settings, backend, instance_url)
        with Session(**settings) as session:
            if as_json:
                fields = {"query": query, "limit": limit, "max_age_hours": max_age_hours, "language": language}
                result = session.run("search.web", fields)
                emit(result.to_json())
                raise click.exceptions.Exit(EXIT_STATUS[result.status])
            found = session.search(query, limit=limit, max_age_hours=max_age_hours, language=language)
    for hit in found:
        emit("\n   ".join(filter(None, [f"{hit.rank}. {hit.title}", hit.url, hit.snippet])))
    for warning in found.warnings:
        say(f"warning: {warning}")
    if found.dropped_by_recency:
        say(f"{len(found)} results; {found.dropped_by_recency} more were too old")
    elif not found.results:
        say(f"{len(found)} results")


def _choose_backend(settings: SessionOptions, backend: str | None, instance_url: str | None) -> None:
    configured = settings.get("search") or {}
    # One backend's configured address must not get another's key.
    is_the_configured_one = backend == (configured.get("backend") or "searxng")
    if not instance_url:
        instance_url = configured.get("instance_url") if is_the_configured_one else None
    settings["search"] = {**configured, "backend": backend, "instance_url": instance_url}

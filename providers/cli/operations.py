"""search, run, verify and selftest."""

import json
import sys
from typing import BinaryIO, Unpack

import click

from pinned_http import ConfigError

from . import options
from .output import DONE, FAILED, REFUSED, emit, emit_json, require_open, say

_STATUS = {"ok": DONE, "error": FAILED, "refused": REFUSED}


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
    from ..session.blocking import Session

    fields = {"query": " ".join(words), "limit": limit, "max_age_hours": max_age_hours, "language": language}
    with options.options_from(flags) as settings:
        if backend or instance_url:
            # One backend's configured address must not get another's key.
            kept = settings.get("search") or {}
            same = kept.get("instance_url") if backend == (kept.get("backend") or "searxng") else None
            settings["search"] = {**kept, "backend": backend, "instance_url": instance_url or same}
        with Session(**settings) as session:
            if as_json:
                result = session.run("search.web", fields)
                emit(result.to_json())
                raise click.exceptions.Exit(_STATUS[result.status])
            found = session.search(" ".join(words), limit=limit, max_age_hours=max_age_hours, language=language)
    for hit in found:
        emit("\n   ".join(filter(None, [f"{hit.rank}. {hit.title}", hit.url, hit.snippet])))
    for warning in found.warnings:
        say(f"warning: {warning}")
    if found.dropped_by_recency or not found.results:
        say(
            f"{len(found)} results"
            + (f"; {found.dropped_by_recency} more were too old" if found.dropped_by_recency else "")
        )


@click.command()
@click.argument("operation")
@click.option("--capture", is_flag=True, help="Print an ok result as its capture envelope.")
@options.max_bytes
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@options.session_options
def run(operation: str, capture: bool, max_bytes: int | None, **flags: Unpack[options.Flags]) -> None:
    """Run an operation: input JSON on stdin, Result JSON on stdout.

    \b
    Operations: web.fetch, web.extract, search.web, and the agent tools
    get, request, read_page, find_pages, search, allowed_hosts and fetch.

    \b
      echo '{"url": "https://fixture.invalid/article"}' | pinned-http run web.fetch
    """
    require_open("stdin", "stdout")
    if sys.stdin.isatty():
        say("reading the input JSON from the terminal; end it with Ctrl-D")
    try:
        fields = json.loads(data) if (data := sys.stdin.buffer.read()).strip() else {}
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"the input is not valid JSON: {error}") from None
    if max_bytes is not None and isinstance(fields, dict):
        fields["max_bytes"] = max_bytes
    with options.session_from(flags) as session:
        result = session.run(operation, fields)
    emit_json(result.capture() if capture and result.status == "ok" else result.to_dict())
    raise click.exceptions.Exit(_STATUS[result.status])


@click.command()
@click.argument("file", type=click.File("rb"))
@options.as_json
def verify(file: BinaryIO, as_json: bool) -> None:
    """Check a stored Result or capture envelope against its own bytes.

    This shows that it is consistent. It does not prove that the origin sent it.
    """
    from ..operations.verification import verify

    found = verify(file.read())
    if as_json:
        emit_json({"ok": found.ok, "differences": found.differences, "engine_changed": found.engine_changed})
    else:
        emit("\n".join(f"differs: {part}" for part in found.differences) or "consistent")
        if found.engine_changed:
            emit("the text was not derived again: the engine has changed, from {} to {}".format(*found.engine_changed))
    raise click.exceptions.Exit(DONE if found.ok else FAILED)


@click.command()
@options.as_json
def selftest(as_json: bool) -> None:
    """Check this installation. Needs no network.

    It replays the shipped recordings through the real client. Then it does each job that is installed: it reads a page,
    a PDF and an office document, renders a page, and runs a command in the sandbox.
    """
    from .selftest import run_cases
    from .selftest_jobs import Status, run_jobs, worker_confinement

    cases, jobs = dict(run_cases()), dict(run_jobs())
    held, words = worker_confinement()
    tried = cases | {name: job.why for name, job in jobs.items() if job.status is not Status.NOT_INSTALLED}
    failures = {name: why for name, why in tried.items() if why}
    if as_json:
        summary = {"ok": not failures, "cases": len(cases), "failures": failures, "worker": held._asdict()}
        emit_json({**summary, "jobs": {name: job._asdict() for name, job in jobs.items()}})
    else:
        for name, why in tried.items():
            emit(f"FAILED {name}: {why}" if why else f"ok {name}")
        for name, job in jobs.items():
            if job.status is Status.NOT_INSTALLED:
                emit(f"not installed: {name} ({job.why})")
        emit(f"worker: {words}")
        emit(f"{len(tried) - len(failures)} of {len(tried)} passed")
    raise click.exceptions.Exit(FAILED if failures else DONE)

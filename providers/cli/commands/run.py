"""`pinned-http run`."""

import json
import sys
from typing import Any, Unpack

import click

from pinned_http import ConfigError

from .. import options
from ..output import EXIT_STATUS, emit_json, require_open, say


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
    fields = _parsed(sys.stdin.buffer.read())
    if max_bytes is not None and isinstance(fields, dict):
        fields["max_bytes"] = max_bytes
    with options.session_from(flags) as session:
        result = session.run(operation, fields)
    if capture and result.status == "ok":
        emit_json(result.capture())
    else:
        emit_json(result.to_dict())
    raise click.exceptions.Exit(EXIT_STATUS[result.status])


def _parsed(data: bytes) -> Any:
    if not data.strip():
        return {}
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"the input is not valid JSON: {error}") from None

"""mcp and proxy."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Unpack

import click

from pinned_http import ConfigError

from . import options
from .output import require_open, say

if TYPE_CHECKING:
    from ..sandbox.outside.proxy_setup import ProxyFlags


def require_extra(extra: str, module: str) -> None:
    if find_spec(module) is None:
        raise ConfigError(f"this needs an extra; install pinned-http[{extra}]", reason="missing_extra")


@click.command()
@options.ignore_robots
@click.option("--user-agent", metavar="TEXT", help="The User-Agent to send.")
@options.max_bytes
@options.session_options
def mcp(max_bytes: int | None, **flags: Unpack[options.Flags]) -> None:
    """Serve the agent tools over MCP, on stdio.

    The request tool is offered only with an allowlist. Host credentials come from --config or WEB_FETCH_HEADERS.
    """
    require_extra("mcp", "mcp")
    require_open("stdin", "stdout")
    import asyncio

    from ..integrations.mcp.server import build
    from ..session.on_asyncio import ExposedAsyncSession

    async def serve() -> None:
        with options.options_from(flags) as settings:
            async with ExposedAsyncSession(**settings) as session:
                await build(session, max_bytes).run_stdio_async()

    try:
        asyncio.run(serve())
    except ExceptionGroup as group:  # the SDK reads and writes in tasks
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from None


class ProxyingFlags(options.Flags, total=False):
    placeholder: tuple[str, ...]
    placeholder_header: tuple[str, ...]
    bypass: tuple[str, ...]
    max_connections: int
    idle: float
    audit_paths: bool


proxying = options.all_of(
    click.option(
        "--placeholder", multiple=True, metavar="ENV_NAME=HOST[:PORT][,...]",
        help="Hide this variable behind a token, which becomes the secret only on the way to these hosts.",
    ),
    click.option(
        "--placeholder-header", multiple=True, metavar="NAME",
        help="Swap placeholders in this header too, although its name does not say that it is a credential.",
    ),
    click.option("--bypass", multiple=True, metavar="PATTERN", help="Never end TLS for these hosts."),
    click.option("--max-connections", type=click.IntRange(1), default=1024, show_default=True),
    click.option(
        "--idle", type=click.FloatRange(0, 86_400, min_open=True), default=300, show_default=True, help="Seconds."
    ),
    click.option("--audit-paths", is_flag=True, help="Put each request's path on record, where the proxy can see it."),
    options.guard_options,
)  # fmt: skip


def proxy_flags(flags: ProxyingFlags, more_placeholders: Sequence[str] = ()) -> "ProxyFlags":
    from ..sandbox.outside.proxy_setup import ProxyFlags

    return ProxyFlags(
        placeholders=(*more_placeholders, *flags["placeholder"]), placeholder_headers=flags["placeholder_header"],
        bypass=flags["bypass"], max_connections=flags["max_connections"], idle=flags["idle"],
        audit_paths=flags["audit_paths"],
    )  # fmt: skip


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("program", nargs=-1, type=click.UNPROCESSED, metavar="[-- COMMAND...]")
@click.option(
    "--contain", is_flag=True, help="Let the command reach the proxy and nothing else. Linux, with bubblewrap."
)
@click.option("--listen", metavar="HOST:PORT", help="By default, a free port on 127.0.0.1.")
@proxying
def proxy(program: tuple[str, ...], contain: bool, listen: str | None, **flags: Unpack[ProxyingFlags]) -> None:
    """Run an egress proxy under the guard, alone or around a command.

    Alone, it prints the variables that a client needs. Its token is random, or PINNED_HTTP_PROXY_TOKEN.
    A program can ignore proxy variables, unless --contain leaves it no other way out. To confine its files too, use
    sandbox.
    """
    if sys.platform == "win32":
        raise ConfigError("the proxy does not run on Windows; run it under WSL or in a Linux container")
    from .proxy import run_proxy

    if contain and (listen or not program):
        raise ConfigError("--contain takes a command after --, and no --listen: it listens only inside the sandbox")
    if (config := flags.get("config")) is not None:
        from ..fetch.config import load_sandbox

        if (table := load_sandbox(config)) != type(table)():
            say("pinned-http: warning: the [sandbox] table applies only to pinned-http sandbox, and is ignored here")
    with options.options_from(flags) as settings:
        status = run_proxy(
            settings, program, proxy_flags(flags)._replace(listen=listen), contain=contain, config=config
        )
    raise click.exceptions.Exit(status)

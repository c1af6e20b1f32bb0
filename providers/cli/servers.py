"""mcp and proxy."""

from importlib.util import find_spec
from typing import Unpack

import click

from pinned_http import ConfigError

from . import options
from .output import require_open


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


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("program", nargs=-1, type=click.UNPROCESSED, metavar="[-- COMMAND...]")
@click.option(
    "--contain", is_flag=True, help="Let the command reach the proxy and nothing else. Linux, with bubblewrap."
)
@click.option("--listen", metavar="HOST:PORT", help="By default, a free port on 127.0.0.1.")
@click.option(
    "--placeholder", multiple=True, metavar="ENV_NAME=HOST[,HOST]",
    help="Hide this variable behind a token, which becomes the secret only on the way to these hosts.",
)  # fmt: skip
@click.option(
    "--bypass", multiple=True, metavar="PATTERN", help="Never end TLS for these hosts. They are still guarded."
)
@click.option("--max-connections", type=click.IntRange(1), default=1024, show_default=True)
@click.option(
    "--idle", type=click.FloatRange(0, 86_400, min_open=True), default=300, show_default=True, help="Seconds."
)
@options.guard_options
def proxy(
    program: tuple[str, ...], contain: bool, listen: str | None, placeholder: tuple[str, ...], bypass: tuple[str, ...],
    max_connections: int, idle: float, **flags: Unpack[options.Flags],
) -> None:  # fmt: skip
    """Run an egress proxy under the guard, alone or around a command.

    Alone, it prints the variables that a client needs. Its token is random, or PINNED_HTTP_PROXY_TOKEN.
    A program can ignore proxy variables, unless --contain leaves it no other way out.
    """
    from .proxy import ProxyFlags, run_proxy

    if placeholder:
        require_extra("proxy", "cryptography")
    with options.options_from(flags) as settings:
        status = run_proxy(
            settings,
            program,
            ProxyFlags(listen, placeholder, bypass, max_connections, idle, contain, flags.get("config")),
        )
    raise click.exceptions.Exit(status)

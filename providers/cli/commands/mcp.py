"""`pinned-http mcp`."""

from typing import Unpack

import click

from .. import options
from ..output import require_open
from ..requirements import require_extra


@click.command()
@options.ignore_robots
@click.option("--user-agent", metavar="TEXT", help="The User-Agent to send.")
@options.once("--mirror", metavar="FOLDER", help="Offer a search of this folder, which crawl has filled.")
@options.max_bytes
@options.session_options
def mcp(mirror: str | None, max_bytes: int | None, **flags: Unpack[options.Flags]) -> None:
    """Serve the agent tools over MCP, on stdio.

    The request tool is offered only with an allowlist. Host credentials come from --config or WEB_FETCH_HEADERS.
    """
    require_extra("mcp", "mcp")
    require_open("stdin", "stdout")
    import asyncio

    from ...batch.mirror.mirror import Mirror
    from ...integrations.mcp.server import build
    from ...session.on_asyncio import ExposedAsyncSession

    searched = None if mirror is None else Mirror(mirror)
    if searched is not None:
        searched.find("")  # so that a wrong folder is told now, and the index is there for the first question

    async def serve() -> None:
        with options.options_from(flags) as settings:
            async with ExposedAsyncSession(**settings) as session:
                await build(session, max_bytes, searched).run_stdio_async()

    try:
        asyncio.run(serve())
    except ExceptionGroup as group:  # the SDK reads and writes in tasks
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from None

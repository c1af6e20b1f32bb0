"""Each tool runs the operation of the same name."""

from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from pinned_http import __version__

from ...fetch.settings import Settings
from ...operations.agent_tools import MAX_CHARACTERS, HttpMethod
from ...operations.results import Json
from ...session.on_asyncio import AsyncSession
from . import wording

Url = Annotated[str, Field(description="An http or https URL on the public internet.")]
Start = Annotated[int, Field(ge=0, description="The character to start from, to read on after a truncated reply.")]
Length = Annotated[int, Field(ge=1, le=999_999, description="The most characters to return; 100,000 is the cap.")]


def build(session: AsyncSession, settings: Settings) -> MCPServer:
    app = MCPServer("pinned-http", version=__version__, log_level="WARNING")
    reads = app.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=True), structured_output=False)

    async def run(operation: str, **fields: object) -> Json:
        result = await session.run(operation, fields)
        if result.output is None:
            raise ToolError(
                wording.of_problem(result.refusal or result.error or {}, after_contact=bool(result.trace["hops"]))
            )
        return result.output

    @reads
    async def read_page(url: Url, start_index: Start = 0, max_length: Length = MAX_CHARACTERS) -> str:
        """Read a web page or PDF as Markdown, with its title, links, and a verdict on whether it is the real page."""
        return wording.of_page(await run("read_page", url=url, start_index=start_index, max_length=max_length))

    @reads
    async def get(url: Url, start_index: Start = 0, max_length: Length = MAX_CHARACTERS) -> str:
        """GET a URL, and return its status and its body as served. Suits APIs and data files."""
        return wording.of_body(await run("get", url=url, start_index=start_index, max_length=max_length))

    @reads
    async def fetch(url: Url, max_length: Length = 5000, start_index: Start = 0, raw: bool = False) -> str:
        """Fetch a URL as Markdown, or as served if raw is set. Honours robots.txt."""
        output = await run("fetch", url=url, max_length=max_length, start_index=start_index, raw=raw)
        return wording.of_fetch(output, output["url"] if "@" in url else url, start_index)

    @reads
    async def search(query: str, limit: Annotated[int, Field(ge=1, le=50)] = 10) -> str:
        """Search the web. Returns ranked titles, URLs and snippets."""
        return wording.of_results(await run("search", query=query, limit=limit))

    @app.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
    async def allowed_hosts() -> dict[str, list[str]]:
        """List the host patterns that these tools may reach. "*:*" is any public host. Private addresses never are."""
        return await run("allowed_hosts")

    if settings.policy.has_allowlist:

        @app.tool(annotations=ToolAnnotations(read_only_hint=False, open_world_hint=True), structured_output=False)
        async def request(
            method: HttpMethod, url: Url, body: str = "", content_type: str = "",
            start_index: Start = 0, max_length: Length = MAX_CHARACTERS,
        ) -> str:  # fmt: skip
            """Send an HTTP request to an allowed host. Credentials for the host are added for you."""
            parts = {
                "body": body or None,
                "content_type": content_type,
                "start_index": start_index,
                "max_length": max_length,
            }
            return wording.of_body(await run("request", method=method, url=url, **parts))

    return app

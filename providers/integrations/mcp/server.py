"""Each tool runs the operation of the same name."""

import logging
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from pinned_http import Error, __version__

from ...batch.item import shown
from ...batch.mirror.mirror import Mirror
from ...fetch.events import LOGGER
from ...operations.agent_tools import HttpMethod
from ...operations.page_tools import FETCH_CHARACTERS, FIND_CHARACTERS
from ...operations.results import Json
from ...operations.table import result_of
from ...reader.attempts import Render
from ...search.registry import configured
from ...session.on_asyncio import ExposedAsyncSession
from . import wording

Url = Annotated[str, Field(description="An http or https URL.")]
Start = Annotated[int, Field(ge=0, description="The character to start from: to read on, or to go to an offset.")]
Length = Annotated[
    int | None,
    Field(ge=1, le=999_999, description="The most characters of text. Set it only for more than the default."),
]


class _Server(MCPServer):
    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """The SDK passes over an unknown argument, and the model would think that it had been used."""
        for tool in await self.list_tools():
            known = tool.input_schema.get("properties", {})
            if tool.name == name and (unknown := sorted(set(arguments) - set(known))):
                raise ToolError(f"{name} has no argument {unknown[0][:100]!r}; it takes: {', '.join(known) or 'none'}")
        return await super().call_tool(name, arguments, context)


def build(session: ExposedAsyncSession, max_bytes: int | None = None, mirror: Mirror | None = None) -> MCPServer:
    settings = session.runtime.settings
    app = _Server("pinned-http", version=__version__, log_level="WARNING")
    reads = app.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=True), structured_output=False)

    async def run(operation: str, **fields: object) -> Json:
        call = session.runtime.call({})
        call.max_bytes, call.mirror = max_bytes, mirror
        try:
            return (await result_of(call, session.reader, operation, fields)).output or {}
        except Error as error:
            if "remedy" in error.detail:
                logging.getLogger(LOGGER).warning("%s: %r", operation, error.message)
            raise ToolError(wording.of_problem(error, after_contact=bool(call.hops))) from None

    def part(url: str, start_index: int, max_length: int | None, default: int = wording.TEXT_CHARACTERS) -> Json:
        return {"url": url, "start_index": start_index, "max_length": max_length or default, "whole_blocks": True}

    @reads
    async def read_page(
        url: Url,
        find: Annotated[str | None, Field(description="Words to look for. Gives only the best passages.")] = None,
        section: Annotated[
            str | None, Field(description="A heading's text or anchor. Gives only that section.")
        ] = None,
        start_index: Start = 0,
        max_length: Length = None,
        links: Annotated[bool, Field(description="False leaves out the links' URLs, which saves tokens.")] = True,
        select: Annotated[str | None, Field(description="A CSS selector to read in place of the main content.")] = None,
        whole_page: Annotated[bool, Field(description="True keeps all visible text, menus too.")] = False,
        styles: Annotated[bool, Field(description="False fetches no style sheets, so hidden text may remain.")] = True,
        render: Annotated[Render, Field(description='"auto" runs JavaScript if the page needs it. Slow.')] = "never",
    ) -> str:
        """Read a web page, a PDF or an office document as Markdown. Choose this for anything written for people.

        On a long page, pass find or section rather than reading on part by part. A URL's #fragment gives its section.
        """
        fields = part(url, start_index, max_length, FIND_CHARACTERS if find else wording.TEXT_CHARACTERS)
        fields |= {"links": links, "select": select, "whole_page": whole_page, "styles": styles, "render": render}
        return wording.of_page(await run("read_page", find=find, section=section, **fields))

    @reads
    async def find_pages(
        url: Annotated[str, Field(description="The front page of a site or a manual.")],
        words: Annotated[str, Field(description="What you want to know, in a few words.")],
        limit: Annotated[int, Field(ge=1, le=50)] = 10,
    ) -> str:
        """Rank a site's pages for some words. Choose this when you know the site but not the page.

        Then call read_page on a result: its #fragment gives the right section.
        """
        return wording.of_pages(await run("find_pages", url=url, words=words, limit=limit))

    @reads
    async def get(url: Url, start_index: Start = 0, max_length: Length = None) -> str:
        """GET a URL, and return its status and its body as served. Choose this for APIs and data, not for pages."""
        return wording.of_body(await run("get", **part(url, start_index, max_length)))

    @reads
    async def fetch(url: Url, max_length: Length = FETCH_CHARACTERS, start_index: Start = 0, raw: bool = False) -> str:
        """Fetch a URL as Markdown, or as served if raw is set. Choose this only where robots.txt must be honoured.

        Otherwise use read_page, which can search within a page.
        """
        output = await run("fetch", raw=raw, **part(url, start_index, max_length))
        return wording.of_fetch(output, shown(session.runtime.secrets, url))

    if mirror is not None:

        @app.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False), structured_output=False)
        async def find_passages(
            words: Annotated[str, Field(description="What you want to know, in a few words.")],
            limit: Annotated[int, Field(ge=1, le=50)] = 5,
        ) -> str:
            """Search the saved copy of a site, and get the best passages with their links. Choose this first."""
            return wording.of_passages(await run("find_passages", words=words, limit=limit))

    if configured(settings.search) != "none":

        @reads
        async def search(query: str, limit: Annotated[int, Field(ge=1, le=50)] = 10) -> str:
            """Search the web. Choose this when you have no URL, and then read a result with read_page."""
            return wording.of_results(await run("search", query=query, limit=limit))

    @app.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
    async def allowed_hosts() -> dict[str, list[str]]:
        """List the host patterns that these tools may reach. Use it after a refusal. "*:*" is any public host."""
        return await run("allowed_hosts")

    if settings.policy.has_allowlist:

        @app.tool(annotations=ToolAnnotations(read_only_hint=False, open_world_hint=True), structured_output=False)
        async def request(
            method: HttpMethod, url: Url, body: str = "", content_type: str = "",
            start_index: Start = 0, max_length: Length = None,
        ) -> str:  # fmt: skip
            """Send a request to an allowed host. Choose this to change something; credentials are added for you."""
            fields = part(url, start_index, max_length)
            return wording.of_body(
                await run("request", method=method, body=body or None, content_type=content_type, **fields)
            )

    return app

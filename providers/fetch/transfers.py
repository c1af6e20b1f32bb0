"""`request` and `stream`, for both sessions."""

from pinned_http import URL
from pinned_http.client.surface import byte_limit

from ..rules.digests import digest
from .calls import Call, Runtime
from .chain import Arrival, open_chain
from .responses import Response
from .steps import RequestOptions, first_step


async def request(runtime: Runtime, method: str, url: str | URL, options: RequestOptions) -> Response:
    async with runtime.call(options) as call:
        step, limit = first_step(call, method, url, options), byte_limit(options.get("max_bytes"))
        step, reply, history, _ = await open_chain(call, step, limit, follow=options.get("follow_redirects", True))
        content = await reply.read()
    hop = call.secrets.hop(reply.hop)
    sha256 = hop.body_sha256 if hop.coding is None and hop.body_sha256 else digest(content)
    return Response(
        reply.status, str(step.url), reply.headers, content, sha256, history, hop, _scrub=call.secrets.headers
    )


async def stream(runtime: Runtime, method: str, url: str | URL, options: RequestOptions) -> tuple[Call, Arrival]:
    async with runtime.call(options, streaming=True) as call:
        step, limit = first_step(call, method, url, options), byte_limit(options.get("max_bytes"), streaming=True)
        return call, await open_chain(call, step, limit, follow=options.get("follow_redirects", True))

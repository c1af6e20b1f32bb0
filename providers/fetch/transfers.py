"""`request` and `stream`, for both sessions."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from pinned_http import URL
from pinned_http.client.surface import byte_limit

from ..rules.redirects import Step
from .calls import Call, Runtime
from .chain import Arrival, open_chain
from .responses import Response
from .steps import RequestOptions, first_step

if TYPE_CHECKING:
    from .streams import Streaming

S = TypeVar("S", bound="Streaming")


async def request(runtime: Runtime, method: str, url: str | URL, options: RequestOptions) -> Response:
    async with runtime.call(options) as call:
        step, limit = first_step(call, method, url, options), byte_limit(options.get("max_bytes"))
        step, reply, history, _ = await open_chain(call, step, limit, follow=options.get("follow_redirects", True))
        content = await reply.read()
    hop = call.secrets.hop(reply.hop)
    # Speed: the hop has the digest of the body as it was sent, and few callers ask for that of a decoded one.
    sha256 = hop.body_sha256 if hop.coding is None and hop.body_sha256 else ""
    return Response(
        reply.status, str(step.url), reply.headers, content, sha256, history, hop, _scrub=call.secrets.reply
    )


async def stream(
    runtime: Runtime, method: str, url: str | URL, options: RequestOptions, kind: Callable[[Call, Arrival], S]
) -> S:
    async with runtime.call(options, streaming=True) as call:
        return await open_stream(call, first_step(call, method, url, options), options, kind)


async def open_stream(call: Call, step: Step, options: RequestOptions, kind: Callable[[Call, Arrival], S]) -> S:
    limit = byte_limit(options.get("max_bytes"), streaming=True)
    response = kind(call, await open_chain(call, step, limit, follow=options.get("follow_redirects", True)))
    if response.status_code >= 400:
        await response.look_ahead()
    return response

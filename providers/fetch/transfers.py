"""`request`, `stream` and `download`, for both sessions."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from pinned_http import URL, ConfigError, Deadline, Failed

from ..files import replacing
from ..rules.digests import digest
from ..rules.forms import Data, Params
from ..rules.taint import Taint, external
from .chain import MAX_BYTES, Arrival, Fetcher
from .events import Call
from .responses import AsyncStreamResponse, Response

Progress = Callable[[int, int | None], object]


class GetOptions(TypedDict, total=False):
    params: Params | None
    headers: Mapping[str, str] | Iterable[tuple[str, str]] | None
    timeout: float | Deadline | None
    max_bytes: int | None
    follow_redirects: bool


class RequestOptions(GetOptions, total=False):
    data: Data | None
    json: object
    body_length: int | None


@dataclass(frozen=True, slots=True)
class Download:
    path: str
    url: str
    status_code: int
    byte_count: int
    sha256: str

    @property
    def taint(self) -> Taint:
        return external("download")


async def request(
    fetcher: Fetcher,
    method: str,
    url: str | URL,
    /,
    *,
    timeout: float | Deadline | None = None,
    max_bytes: int | None = None,
    follow_redirects: bool = True,
    **parts: Any,
) -> Response:
    with fetcher.call(timeout) as call:
        step = fetcher.step(call, method, url, **parts)
        limit = MAX_BYTES if max_bytes is None else max_bytes
        final, reply, history = await fetcher.open(call, step, limit, follow=follow_redirects)
        content = await reply.read()
    hop = call.hops[-1]
    sha256 = hop.body_sha256 if hop.coding is None and hop.body_sha256 else digest(content)
    return Response(reply.status_code, str(final), reply.headers, content, sha256, history, hop)


async def stream(
    fetcher: Fetcher,
    method: str,
    url: str | URL,
    /,
    *,
    timeout: float | Deadline | None = None,
    max_bytes: int | None = None,
    follow_redirects: bool = True,
    **parts: Any,
) -> tuple[Call, Arrival]:
    with fetcher.call(timeout, streaming=True) as call:
        step = fetcher.step(call, method, url, **parts)
        return call, await fetcher.open(call, step, max_bytes, follow=follow_redirects)


async def download(
    fetcher: Fetcher,
    url: str | URL,
    path: str | os.PathLike[str],
    /,
    *,
    sha256: str | None = None,
    progress: Progress | None = None,
    method: str = "GET",
    **options: Any,
) -> Download:
    expected = None if sha256 is None else sha256.strip().lower().removeprefix("sha256:")
    if expected is not None and not re.fullmatch("[0-9a-f]{64}", expected):
        raise ConfigError("sha256 must be 64 hex digits, with or without sha256: before them")
    with replacing(path) as file:
        call, arrival = await stream(fetcher, method, url, **options)
        response, count = AsyncStreamResponse(call, arrival), 0
        try:
            with call:
                response.raise_for_status()
                length = None if "content-encoding" in response.headers else response.headers.get("content-length")
                async for piece in response.iter_bytes():
                    count += file.write(piece)
                    if progress is not None:
                        progress(count, int(length) if length else None)
                found = str(response.sha256)
                if expected is not None and found != f"sha256:{expected}":
                    message = f"the body's digest is {found}, not sha256:{expected}; nothing was saved"
                    raise Failed(message, reason="digest_mismatch", found=found).at(arrival.url.origin)
        finally:
            response.close()
    return Download(os.fspath(path), call.scrubber.text(response.url), response.status_code, count, found)

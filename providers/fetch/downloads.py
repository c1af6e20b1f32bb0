"""`download`, for both sessions."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypedDict

from pinned_http import URL, ConfigError, Failed, Headers
from pinned_http.client.surface import byte_limit

from ..files import replacing
from ..rules.options import checked
from ..rules.taint import Taint, external
from .calls import Runtime
from .chain import open_chain
from .steps import RequestOptions, first_step
from .streams import AsyncStreamResponse

Progress = Callable[[int, int | None], object]


class _Extras(TypedDict, total=False):
    sha256: str
    progress: Progress


@dataclass(frozen=True, slots=True)
class Download:
    path: str
    url: str
    status_code: int
    byte_count: int
    sha256: str
    headers: Headers

    @property
    def taint(self) -> Taint:
        return external("download")


async def download(
    runtime: Runtime, method: str, url: str | URL, path: str | os.PathLike[str], options: RequestOptions,
    sha256: str | None, progress: Progress | None,
) -> Download:  # fmt: skip
    checked({"sha256": sha256, "progress": progress}, _Extras, "download")
    expected = None if sha256 is None else sha256.strip().lower().removeprefix("sha256:")
    if expected is not None and not re.fullmatch("[0-9a-f]{64}", expected):
        raise ConfigError("sha256 must be 64 hex digits, with or without sha256: before them")
    async with runtime.call(options, streaming=True) as call:
        step, limit = first_step(call, method, url, options), byte_limit(options.get("max_bytes"), streaming=True)
        with replacing(path) as file:
            arrival = await open_chain(call, step, limit, follow=options.get("follow_redirects", True))
            response, count = AsyncStreamResponse(call, arrival), 0
            try:
                response.raise_for_status()
                length = None if "content-encoding" in response.headers else response.headers.get("content-length")
                async for piece in response.iter_bytes():
                    count += file.write(piece)
                    if progress is not None:
                        progress(count, int(length) if length else None)
            finally:
                response.close()
            found = str(response.sha256)
            if expected is not None and found != f"sha256:{expected}":
                message = f"the body's digest is {found}, not sha256:{expected}; nothing was saved"
                raise Failed(message, reason="digest_mismatch", found=found).at(arrival.step.url.origin)
    return Download(
        os.fspath(path), call.secrets.url(arrival.step.url), response.status_code, count, found, response.headers
    )

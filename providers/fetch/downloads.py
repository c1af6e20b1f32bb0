"""`download`, for both sessions."""

import os
import re
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from inspect import iscoroutinefunction
from typing import IO, Annotated, TypedDict

from pinned_http import URL, ConfigError, Failed, Headers

from ..files import saving
from ..rules.as_json import AsJson
from ..rules.options import checked
from ..rules.taint import Taint, external
from .calls import Runtime
from .published import PublishedBody
from .steps import RequestOptions, first_step
from .transfers import open_stream

Progress = Callable[[int, int | None], object]
Target = str | os.PathLike[str] | IO[bytes]


class _Extras(TypedDict, total=False):
    sha256: str
    progress: Progress


@dataclass(frozen=True, slots=True)
class Download:
    """What was saved. `path` is None for a file object, and `sha256` is the digest of the saved bytes."""

    path: str | None
    url: str
    status_code: int
    byte_count: int
    sha256: str
    headers: Annotated[Headers, AsJson()]

    @property
    def taint(self) -> Taint:
        """A tag which says that this came from outside."""
        return external("download")


async def download(
    runtime: Runtime, method: str, url: str | URL, target: Target, options: RequestOptions, sha256: str | None,
    progress: Progress | None,
) -> Download:  # fmt: skip
    checked({"sha256": sha256, "progress": progress}, _Extras, "download")
    expected = None if sha256 is None else sha256.strip().lower().removeprefix("sha256:")
    if expected is not None and not re.fullmatch("[0-9a-f]{64}", expected):
        raise ConfigError("sha256 must be 64 hex digits, with or without sha256: before them")
    path = _path_of(target)
    body_of = partial(PublishedBody, saved_as=path or str(getattr(target, "name", "")))
    async with runtime.call(options, streaming=True) as call:
        step = first_step(call, method, url, options)
        with saving(target) as file, closing(await open_stream(call, step, options, body_of)) as body:
            count = await _copy(body.raise_for_status(), file, progress)
            found = str(body.sha256)
            if expected is not None and found != f"sha256:{expected}":
                message = f"the body's digest is {found}, not sha256:{expected}; nothing was saved"
                raise Failed(message, reason="digest_mismatch", found=found).at(URL.parse(body.url).origin)
    return Download(path, call.secrets.url(body.url), body.status_code, count, found, body.headers)


def _path_of(target: Target) -> str | None:
    """Return None for an open file. One that cannot take bytes is refused now, before anything is fetched."""
    if isinstance(target, str | os.PathLike):
        return os.fspath(target)
    with suppress(AttributeError, TypeError, ValueError):  # it is no file, a text file, or closed or read-only
        if not iscoroutinefunction(target.write):
            target.write(b"")
            return None
    raise ConfigError('download takes a path, or a blocking file that is open to write bytes, as with "wb"')


async def _copy(body: PublishedBody, file: IO[bytes], progress: Progress | None) -> int:
    length = None if "content-encoding" in body.headers else body.headers.get("content-length")
    count = 0
    while piece := await body.next_piece():
        count += file.write(piece)
        if progress is not None:
            progress(count, int(length) if length else None)
    return count

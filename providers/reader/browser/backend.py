"""The page backend that runs JavaScript, in the system's Chromium. Nothing is downloaded, and it gets no credential."""

import shutil
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.util import find_spec
from typing import Any, TypeVar

from msgspec.structs import replace

from pinned_http import Refused
from pinned_http.client.surface import byte_limit

from ...drivers import ASYNCIO
from ...fetch.calls import Call
from ...fetch.settings import Settings
from ...pages.page import ReadingOptions
from ...proxy.decisions import Decision
from ...rules.redirects import Step, is_kept_for_recordings
from ..reader import Reader
from ..received import Fetched, Received
from ..retrieval import finished, read_received

T = TypeVar("T")


def _on_a_loop_of_its_own(work: Coroutine[Any, Any, T]) -> T:
    """In another thread, because the caller's may be running an event loop already. Ctrl-C stops the work."""
    import asyncio

    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    with closing(loop), ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(loop.run_until_complete, task).result()
        finally:
            loop.call_soon_threadsafe(task.cancel)


def _chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def missing(settings: Settings) -> str | None:
    needed = [] if find_spec("playwright") and find_spec("cryptography") else ["pinned-http[browser]"]
    needed += [] if _chromium() else ["Chromium (on Debian: apt install chromium)"]
    return f"install {' and '.join(needed)}" if needed else None


async def read(reader: Reader, call: Call, step: Step, reading: ReadingOptions) -> Fetched:
    if is_kept_for_recordings(step.url) or call.settings.endpoint is not None:
        raise Refused(
            "a recording or an endpoint is never rendered: a page's scripts would reach it", reason="not_renderable"
        )

    from .chromium import visit

    decisions: list[Decision] = []
    visiting = visit(str(_chromium()), call, step.url, reading, decisions)
    try:
        seen = await visiting if call.runtime.driver is ASYNCIO else _on_a_loop_of_its_own(visiting)
    finally:
        for decision in list(decisions):
            decision.put_on(call)
    content, limit = (
        seen.html.encode(errors="replace"),
        byte_limit(call.max_bytes if reading.max_bytes is None else reading.max_bytes),
    )
    headers = {**seen.headers, "content-type": "text/html; charset=utf-8"}
    received = Received(seen.url, seen.status, headers, content[:limit], len(content) > limit)
    found = await read_received(reader, call, received, reading)
    page = replace(found.page, renderer=seen.renderer, screenshot=seen.screenshot)
    return await finished(call, seen.url, seen.headers, replace(found, page=page))

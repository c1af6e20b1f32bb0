"""The page backend that runs JavaScript, in the system's Chromium. Nothing is downloaded, and it gets no credential."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

from msgspec.structs import replace

from pinned_http import Refused
from pinned_http.client.transaction import byte_limit

from ..fetch.calls import Call
from ..fetch.clients import FIXTURE_HOST
from ..fetch.settings import Settings
from ..pages.bodies import Body
from ..pages.page import Page, Wish
from ..proxy.decisions import Decision
from ..rules.redirects import Step
from .reader import Reader
from .retrieval import scrubbed


def _chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def missing(settings: Settings) -> str | None:
    needed = [] if find_spec("playwright") and find_spec("cryptography") else ["pinned-http[browser]"]
    needed += [] if _chromium() else ["Chromium (on Debian: apt install chromium)"]
    return f"install {' and '.join(needed)}" if needed else None


async def read(reader: Reader, call: Call, step: Step, wish: Wish) -> Page:
    if step.url.name == FIXTURE_HOST or call.settings.endpoint is not None:
        raise Refused(
            "a recording or an endpoint is never rendered: a page's scripts would reach it", reason="not_renderable"
        )

    import asyncio

    from .chromium import Visit, visit

    def render() -> Visit:
        # A thread of its own, because the caller's may be running an event loop already.
        with ThreadPoolExecutor(1) as thread:
            visiting = visit(str(_chromium()), call.settings, call.deadline, step, wish, decisions)
            return thread.submit(asyncio.run, visiting).result()

    decisions: list[Decision] = []
    try:
        seen = await call.runtime.driver.offload(render)
    finally:
        for decision in list(decisions):
            decision.put_on(call)
    content, limit = seen.html.encode(errors="replace"), byte_limit(wish.max_bytes)
    headers = {**seen.headers, "content-type": "text/html; charset=utf-8"}
    body = Body(seen.url, content[:limit], seen.status, headers, len(content) > limit, wish.selectors)
    page = replace(
        await reader.page_of(call, body),
        url=str(seen.url), status_code=seen.status, renderer=seen.renderer, screenshot=seen.screenshot,
    )  # fmt: skip
    return await scrubbed(call, page)

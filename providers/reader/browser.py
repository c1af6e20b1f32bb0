"""The page backend that runs JavaScript, in the system's Chromium. Nothing is downloaded, and it gets no credential."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

from msgspec.structs import replace

from pinned_http import Refused

from ..fetch.chain import FIXTURE_HOST, MAX_BYTES, Fetcher
from ..fetch.events import Call
from ..pages.bodies import Body, page_of_body
from ..pages.page import Page, Wish
from ..rules.redirects import Step
from .retrieval import scrubbed


def _chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def missing(fetcher: Fetcher) -> str | None:
    needed = [] if find_spec("playwright") and find_spec("cryptography") else ["pinned-http[browser]"]
    needed += [] if _chromium() else ["Chromium (on Debian: apt install chromium)"]
    return f"install {' and '.join(needed)}" if needed else None


async def read(fetcher: Fetcher, call: Call, step: Step, wish: Wish) -> Page:
    if step.url.name == FIXTURE_HOST or fetcher.settings.endpoint is not None:
        raise Refused(
            "a recording or an endpoint is never rendered: a page's scripts would reach it", reason="not_renderable"
        )

    def render() -> Page:
        import asyncio

        from .chromium import visit

        # A thread of its own, because the caller's may be running an event loop already.
        with ThreadPoolExecutor(1) as thread:
            seen = thread.submit(asyncio.run, visit(str(_chromium()), fetcher.settings, call, step.url, wish)).result()
        content, limit = seen.html.encode(errors="replace"), MAX_BYTES if wish.max_bytes is None else wish.max_bytes
        headers = {**seen.headers, "content-type": "text/html; charset=utf-8"}
        page = page_of_body(Body(seen.url, content[:limit], seen.status, headers, len(content) > limit, wish.selectors))
        return replace(page, status_code=seen.status, renderer=seen.renderer, screenshot=seen.screenshot)

    return await scrubbed(fetcher, call, await fetcher.driver.offload(render))

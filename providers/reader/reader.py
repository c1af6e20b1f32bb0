"""What a session keeps for reading pages, and the one place that decides where a stranger's bytes are worked on."""

import warnings
from dataclasses import replace
from functools import cache
from typing import TypeVar

from pinned_http import URL, Error, Refused

from ..fetch.calls import Call
from ..pages.bodies import Body
from ..pages.media import Kind, kind_of
from ..pages.page import Extracted
from ..pages.robots import Question, RobotsAnswer
from ..pages.signs import HEADERS_READ
from ..rules.secrets import REDACTED
from .cache import Cache
from .worker import PAGE, ROBOTS, Task, performed
from .workers import CannotStart, Workers

A = TypeVar("A")
R = TypeVar("R")

_SMALL_ROBOTS = 8 * 1024  # the worst file of this size takes a few milliseconds


class Reader:
    """One that `insists` reads nothing in this process, whatever the settings say."""

    def __init__(self, workers: Workers, *, insists: bool = False) -> None:
        self.workers, self.kept = workers, Cache()
        self._insists, self._can_start = insists, True

    async def page_of(self, call: Call, body: Body) -> Extracted:
        """The worker is given no secret of ours: not in the URL, and not in a header."""
        headers = {name: call.secrets.origin(body.headers[name]) for name in HEADERS_READ if name in body.headers}
        url = unscrubbed(call.secrets.url(str(body.url))) if call.secrets else body.url
        # Any other kind of body is only decoded, which is quick and linear.
        parsed = kind_of(headers.get("content-type", ""), body.content) in (Kind.HTML, Kind.PDF)
        try:
            return await self.perform(call, PAGE, replace(body, url=url, headers=headers), risky=parsed)
        except Error as error:
            raise error.at(body.url.origin) from None

    async def leave(self, call: Call, question: Question) -> RobotsAnswer:
        return await self.perform(call, ROBOTS, question, risky=len(question.file) > _SMALL_ROBOTS)

    async def perform(self, call: Call, task: Task[A, R], given: A, *, risky: bool = True) -> R:
        if self._insists or (risky and call.settings.isolate and self._can_start):
            try:
                return await self.workers.run(task, given, call.runtime.driver, call.deadline)
            except CannotStart as cause:
                if self._insists:
                    message = f"out_of_process is required, and no worker process can be started ({cause})"
                    raise Refused(message, reason="backend_unavailable").advise("require less") from None
                self._can_start = False
                _warn_once(str(cause))
        return await call.runtime.driver.offload(performed, task, given)


def unscrubbed(url: str) -> URL:
    """A scrubbed URL as a valid one again."""
    try:
        return URL.parse(url.replace(REDACTED, "redacted"))
    except Error:  # the secret was the scheme or the port
        return URL.parse("https://redacted.invalid/")


@cache
def _warn_once(cause: str) -> None:
    message = (
        f"no worker process can be started ({cause}), so pages are read in this one, with no deadline or memory cap"
    )
    warnings.warn(f"{message}; pass isolate=False to accept that", RuntimeWarning, stacklevel=2)

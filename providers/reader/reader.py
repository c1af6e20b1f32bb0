"""What a session keeps for reading pages, and the one place that decides where a stranger's bytes are worked on."""

import warnings
from functools import cache
from typing import TypeVar

from msgspec.structs import replace

from pinned_http import Error, Refused

from ..fetch.calls import Call
from ..pages.bodies import Body, headers_to_read
from ..pages.links import Location
from ..pages.media import Kind, kind_of
from ..pages.page import Extracted, ReadingOptions
from .cache import Cache
from .received import Received
from .worker import PAGE, Task, performed
from .workers import Workers, lack_of_python

A = TypeVar("A")
R = TypeVar("R")


class Reader:
    """One that `insists` reads nothing in this process, whatever the settings say."""

    def __init__(self, workers: Workers, *, insists: bool = False) -> None:
        self.workers, self.kept = workers, Cache()
        self._insists = insists

    async def page_of(self, call: Call, received: Received, location: Location, reading: ReadingOptions) -> Extracted:
        """The worker learns nothing of the URL but `location`, and next to nothing of the headers."""
        headers = headers_to_read(received.headers)
        reading = replace(reading, max_bytes=None)  # that has been applied
        body = Body(location, received.content, received.status, headers, received.truncated, reading)
        # Any other kind of body is only decoded, which is quick and linear.
        parsed = reading.all_links or kind_of(headers["content-type"], body.content) in (Kind.HTML, Kind.PDF)
        try:
            return await self.perform(call, PAGE, body, risky=parsed)
        except Error as error:
            raise error.at(received.url.origin) from None

    async def perform(self, call: Call, task: Task[A, R], given: A, *, risky: bool = True) -> R:
        """If a worker is wanted and fails to start, the call fails. It is left out only where there can be none."""
        if self._insists or (risky and call.settings.isolate):
            if (lack := None if self.workers.have_worked else lack_of_python()) is None:
                return await self.workers.run(task, given, call.runtime.driver, call.deadline)
            if self._insists:
                message = f"out_of_process is required, and no worker process can be started ({lack})"
                raise Refused(message, reason="backend_unavailable").advise("require less")
            _warn_once(lack)
        return await call.runtime.driver.offload(performed, task, given)


@cache
def _warn_once(cause: str) -> None:
    message = (
        f"no worker process can be started ({cause}), so pages are read in this one, with no deadline or memory cap"
    )
    warnings.warn(f"{message}; pass isolate=False to accept that", RuntimeWarning, stacklevel=2)

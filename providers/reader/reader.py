"""What a session keeps for reading pages, and the one place that decides where a stranger's bytes are worked on."""

import threading
import warnings
from dataclasses import replace
from functools import cache
from typing import TypeVar

from pinned_http import Error, Refused

from ..fetch.calls import Call
from ..pages.document.body import Body, ReadingOptions
from ..pages.document.links import Location
from ..pages.formats import FormatFamily, format_to_read
from ..pages.libraries import require_libraries
from ..pages.page import Extracted
from ..pages.pipeline import headers_to_read
from .cache import Cache
from .processes import lack_of_python
from .received import Received
from .worker import PAGE, Task, performed
from .workers import Workers

A = TypeVar("A")
R = TypeVar("R")

_PDFIUM = threading.Lock()  # two threads in it at once would crash the process


class Reader:
    """One that `insists` reads nothing in this process, whatever the settings say."""

    def __init__(self, workers: Workers, *, insists: bool = False) -> None:
        self.workers, self.kept = workers, Cache()
        self._insists = insists

    async def expect(self, call: Call) -> None:
        if call.settings.isolate or self._insists:
            await self.workers.expect(call.runtime.driver, call.deadline)

    async def page_of(self, call: Call, received: Received, location: Location, reading: ReadingOptions) -> Extracted:
        """The worker learns nothing of the URL but `location`, and next to nothing of the headers."""
        headers = headers_to_read(received.headers)
        reading = replace(reading, max_bytes=None)  # that has been applied
        body = Body(location, received.content, received.status, headers, received.truncated, reading)
        found = format_to_read(body)
        try:
            return await self.perform(call, PAGE, body, risky=found.isolated or reading.all_links, family=found.family)
        except Error as error:
            raise error.at(received.url.origin) from None

    async def perform(
        self, call: Call, task: Task[A, R], given: A, *, risky: bool = True, family: FormatFamily = FormatFamily.HTML
    ) -> R:
        """If a worker is wanted and fails to start, the call fails. It is left out only where there can be none."""
        require_libraries()
        if self._insists or (risky and call.settings.isolate):
            if (lack := None if self.workers.have_worked else lack_of_python()) is None:
                return await self.workers.run(task, given, call.runtime.driver, call.deadline, family)
            if self._insists:
                message = f"out_of_process is required, and no worker process can be started ({lack})"
                raise Refused(message, reason="backend_unavailable").advise("require less")
            _warn_once(lack)
        return await call.runtime.driver.offload(
            _one_at_a_time if family is FormatFamily.PDF else performed, task, given
        )


def _one_at_a_time(task: Task[A, R], given: A) -> R:
    with _PDFIUM:
        return performed(task, given)


@cache
def _warn_once(cause: str) -> None:
    message = (
        f"no worker process can be started ({cause}), so pages are read in this one, with no deadline or memory cap"
    )
    warnings.warn(f"{message}; pass isolate=False to accept that", RuntimeWarning, stacklevel=2)

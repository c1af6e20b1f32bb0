"""What a session keeps for reading pages, and the one place that decides where a stranger's bytes are worked on."""

import threading
import warnings
from copy import copy
from dataclasses import replace
from functools import cache
from time import monotonic
from typing import TypeVar

from pinned_http import Deadline, Error, Failed, Refused

from ..fetch.calls import Call
from ..pages.document.body import Body, ReadingOptions
from ..pages.document.links import Location
from ..pages.formats import PDF, PICTURE, SCANNED_PDF, FormatFamily, format_to_read
from ..pages.libraries import require_libraries
from ..pages.page import Extracted
from ..pages.pipeline import headers_to_read
from .cache import Cache
from .page_styles import PageStyles
from .processes import lack_of_python
from .received import Received
from .worker import PAGE, Task, performed
from .workers import Workers

A = TypeVar("A")
R = TypeVar("R")

_TO_FINISH = 1.0  # seconds of a call that are kept for what follows the recognition of text
_PDFIUM = threading.Lock()  # two threads in it at once would crash the process


class Reader:
    def __init__(self, workers: Workers) -> None:
        self.workers, self.kept = workers, Cache()
        self.kept_sheets = Cache()  # apart, so that they push out no page or robots.txt
        self._insists = False

    def insisting(self) -> "Reader":
        """Return one that keeps the same things, and reads nothing in this process, whatever the settings say."""
        reader = copy(self)
        reader._insists = True
        return reader

    async def expect(self, call: Call) -> None:
        if call.settings.isolate or self._insists:
            await self.workers.expect(call.runtime.driver, call.deadline)

    async def page_of(
        self,
        call: Call,
        received: Received,
        location: Location,
        reading: ReadingOptions,
        styles: PageStyles | None = None,
    ) -> Extracted:
        """The worker learns nothing of the URL but `location`, and next to nothing of the headers.

        With no `styles`, nothing is fetched.
        """
        headers = headers_to_read(received.headers)
        reading = replace(reading, max_bytes=None)  # that has been applied
        body = Body(location, received.content, received.status, headers, received.truncated, reading)
        try:
            return await self.page_of_body(call, body, styles)
        except Error as error:
            raise error.at(received.url.origin) from None

    async def page_of_body(self, call: Call, body: Body, styles: PageStyles | None = None) -> Extracted:
        found, started = format_to_read(body), monotonic()
        if found is PICTURE:
            body = replace(body, recognise_until=started + call.deadline.remaining() - _TO_FINISH)
        risky = found.isolated or body.reading.all_links
        while True:
            if styles is not None:
                body = replace(body, sheets=tuple(styles.sheets), may_fetch_sheets=styles.may_fetch_more)
            answer = await self.perform(call, PAGE, body, risky=risky, family=found.family)
            if answer.found is not None:
                break
            if styles is None or not body.may_fetch_sheets:  # a worker's word is not trusted
                raise Failed("the worker gave no page", reason="extraction_failed")
            await styles.fetch(answer)
        if found is PDF and answer.found.page.unread_pages and not SCANNED_PDF.missing_extra:
            return await self._with_scans_read(call, body, monotonic() - started) or answer.found
        return answer.found

    async def _with_scans_read(self, call: Call, body: Body, first_reading: float) -> Extracted | None:
        """Read a PDF again, in a worker that recognises text. If that fails or is late, the first reading stands."""
        seconds = call.deadline.remaining() - _TO_FINISH / 2
        for_scans = seconds - _TO_FINISH / 2 - first_reading  # the other pages are laid out again after them
        if for_scans <= 0:
            return None
        body = replace(body, recognise_until=monotonic() + for_scans)
        try:
            return (await self.perform(call, PAGE, body, family=FormatFamily.OCR, deadline=Deadline(seconds))).found
        except Failed:
            return None

    async def perform(
        self, call: Call, task: Task[A, R], given: A, *, risky: bool = True, family: FormatFamily = FormatFamily.HTML,
        deadline: Deadline | None = None,
    ) -> R:  # fmt: skip
        """If a worker is wanted and fails to start, the call fails. It is left out only where there can be none."""
        require_libraries()
        if self._insists or (risky and call.settings.isolate):
            if (lack := None if self.workers.have_worked else lack_of_python()) is None:
                return await self.workers.run(task, given, call.runtime.driver, deadline or call.deadline, family)
            if self._insists:
                message = f"out_of_process is required, and no worker process can be started ({lack})"
                raise Refused(message, reason="backend_unavailable").advise("require less")
            _warn_once(lack)
        uses_pdfium = family in (FormatFamily.PDF, FormatFamily.OCR)
        return await call.runtime.driver.offload(_one_at_a_time if uses_pdfium else performed, task, given)


def _one_at_a_time(task: Task[A, R], given: A) -> R:
    with _PDFIUM:
        return performed(task, given)


@cache
def _warn_once(cause: str) -> None:
    message = (
        f"no worker process can be started ({cause}), so pages are read in this one, with no deadline or memory cap"
    )
    warnings.warn(f"{message}; pass isolate=False to accept that", RuntimeWarning, stacklevel=2)

"""The style sheets of one page, fetched as part of its call, within limits on their number, size and time.

The reader says which it wants. They are fetched together, and it is asked again, since they may import others. What a
sheet imports is kept with it, so for a site's next page the reader need be asked only once.
robots.txt and a crawl's pace have no say: a site could otherwise keep from us the sheet that hides its text.
"""

from collections.abc import Sequence
from time import monotonic

from pinned_http import Deadline
from pinned_http.client.surface import Trail

from ..fetch.calls import Call
from ..fetch.chain import Arrival
from ..pages.document.links import Location
from ..pages.document.media import decoded_sheet
from ..pages.document.sheet_urls import SheetUrls
from ..pages.document.styles import LinkedSheet, SheetReference
from ..pages.pipeline import PageOrSheets
from ..rules.redirects import Step
from ..rules.sheet_requests import request_for
from .cache import Cache
from .received import Received
from .stylesheet import InsideOnly, NoSheet, Sheet, sheet_for

MAX_SHEETS = 64
MAX_TOTAL_BYTES = 6 * 1024 * 1024
MAX_ROUNDS = 5
MAX_SECONDS = 15
AT_ONCE = 6  # as many as a browser asks of one host
_SHARE_OF_CALL = 1 / 2  # of the time that it has left. The rest is for reading the page.
_SHARE_OF_ROUND = 2 / 3  # of the time that the sheets have left, so that a dead one leaves some for the others' imports


class PageStyles:
    def __init__(self, kept: Cache, call: Call, arrival: Arrival, received: Received) -> None:
        self._kept, self._call, self._arrival, self._received = kept, call, arrival, received
        self.urls: SheetUrls | None = None  # from the first round on, when the page's base is known
        self.sheets: list[LinkedSheet] = []
        self._to_retry: list[SheetReference] = []
        self._from_own_origin: set[SheetReference] = {()}
        self._encodings: dict[SheetReference, str] = {}
        self._fetched: dict[SheetReference, Sheet] = {}
        self._rounds = self._size = 0
        self._seconds_left: float = MAX_SECONDS

    @property
    def may_fetch_more(self) -> bool:
        return self._rounds < MAX_ROUNDS and len(self.sheets) < MAX_SHEETS and self._size <= MAX_TOTAL_BYTES

    async def fetch(self, asked: PageOrSheets) -> None:
        """Do one round. Each wanted sheet that is within the limits is then in `sheets`, with its text or without."""
        self._rounds += 1
        urls = self.urls = self.urls or SheetUrls(Location.of(self._received.url), asked.base_href)
        self._encodings[()] = asked.encoding
        self._note_imports(asked.wanted)
        wanted: Sequence[SheetReference] = asked.wanted
        while wanted and self._size <= MAX_TOTAL_BYTES:
            wanted = wanted[: MAX_SHEETS - len(self.sheets)]
            await self._fetch_level(wanted, urls)
            wanted = [each for reference in wanted for each in self._known_imports_of(reference)]

    def _note_imports(self, wanted: Sequence[SheetReference]) -> None:
        imports: dict[SheetReference, list[str]] = {}
        for reference in wanted[:MAX_SHEETS]:
            if reference[:-1] in self._fetched:
                imports.setdefault(reference[:-1], []).append(reference[-1])
        for importer, hrefs in imports.items():
            self._fetched[importer].imports[self._encodings[importer]] = hrefs

    def _known_imports_of(self, reference: SheetReference) -> list[SheetReference]:
        sheet = self._fetched.get(reference)
        if sheet is None:
            return []
        importers = (self._fetched.get(reference[:length]) for length in range(1, len(reference)))
        if any(each is not None and each.content == sheet.content for each in importers):  # a circle is for the reader
            return []
        return [(*reference, href) for href in sheet.imports.get(self._encodings[reference], ())]

    async def _fetch_level(self, wanted: Sequence[SheetReference], urls: SheetUrls) -> None:
        requests: dict[SheetReference, Step] = {}
        for reference in wanted:
            url = urls.url_of(reference) if len(reference) <= MAX_ROUNDS else None
            if url is None:
                self.sheets.append(LinkedSheet(reference, None))
                continue
            is_own = reference[:-1] in self._from_own_origin
            requests[reference] = request_for(
                url, self._arrival.step, self._arrival.cookies, named_by_own_origin=is_own
            )

        # The site's own go first, so that they never wait behind another host that is down.
        in_order = sorted(requests, key=lambda reference: requests[reference].anonymous)
        answers = await self._fetch_together([requests[reference] for reference in in_order])
        for reference, answer in zip(in_order, answers, strict=True):
            self._take(reference, answer, urls)

    def to_retry(self) -> tuple[str, ...]:
        """Return the URLs of those that failed for a reason that may pass."""
        return self.urls.names_of(self._to_retry) if self.urls else ()

    async def _fetch_together(self, requests: Sequence[Step]) -> list[Sheet | NoSheet]:
        call, began = self._call, monotonic()
        self._seconds_left = min(self._seconds_left, call.deadline.remaining() * _SHARE_OF_CALL)
        # With no time left, those that the session has kept are still given.
        deadline = Deadline(max(self._seconds_left * _SHARE_OF_ROUND, 1e-6))
        branches = [call.branch(deadline, self._new_trail()) for _ in requests]
        answers: list[Sheet | NoSheet] = [NoSheet()] * len(requests)

        async def fetch_one(place: int) -> None:
            if self._size + sum(answer.size for answer in answers) <= MAX_TOTAL_BYTES:
                answers[place] = await sheet_for(self._kept, branches[place], requests[place], self._received.url)

        try:
            await call.runtime.driver.for_each(fetch_one, range(len(requests)), AT_ONCE)
        finally:
            for branch in branches:
                call.join(branch)
        self._seconds_left -= monotonic() - began
        return answers

    def _new_trail(self) -> Trail:
        return Trail(been_public=True) if self._call.trail.been_public else InsideOnly()

    def _take(self, reference: SheetReference, answer: Sheet | NoSheet, urls: SheetUrls) -> None:
        # One that is linked twice counts twice, since the reader is handed it twice.
        self._size += answer.size
        if isinstance(answer, NoSheet) and answer.may_pass:
            self._to_retry.append(reference)
        if isinstance(answer, NoSheet) or self._size > MAX_TOTAL_BYTES:
            self.sheets.append(LinkedSheet(reference, None))
            return
        urls.found_at(reference, answer.url)
        self._fetched[reference] = answer
        if answer.from_own_origin:
            self._from_own_origin.add(reference)
        text, self._encodings[reference] = decoded_sheet(
            answer.content, answer.charset, self._encodings[reference[:-1]]
        )
        self.sheets.append(LinkedSheet(reference, text))

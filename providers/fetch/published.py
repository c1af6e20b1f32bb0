"""A body that is to be saved, as the file that was published."""

from collections.abc import Iterator

from pinned_http import URL

from ..rules.archives import AsPublished, is_part_of_the_file
from .calls import Call
from .chain import Arrival
from .streams import Streaming


class PublishedBody(Streaming):
    """`saved_as` is the name that the caller gives it."""

    def __init__(self, call: Call, arrival: Arrival, saved_as: str = "") -> None:
        super().__init__(call, arrival)
        urls = [*(URL.parse(redirect.url) for redirect in arrival.history[:1]), arrival.step.url]
        self._archive: AsPublished | None = None
        if 200 <= self.status_code < 300 and is_part_of_the_file(self.headers, [saved_as, *(url.path for url in urls)]):
            self._archive = AsPublished(self.headers["content-encoding"], arrival.reply.max_bytes)
        self._steps: Iterator[bytes] = iter(())
        self._has_ended = False

    async def next_piece(self) -> bytes:
        """Return nothing at the end."""
        return await self._some()

    async def _receive(self, decode: bool) -> bytes:
        if self._archive is None:
            return await super()._receive(decode)
        while True:
            for step in self._steps:
                self._call.deadline.remaining()
                if step:
                    return step
                await self._call.runtime.driver.sleep(0)  # decoding can go on for long without a read
            if self._has_ended:
                return b""
            piece = await super()._receive(decode=False)
            self._steps, self._has_ended = self._archive.feed(piece), not piece

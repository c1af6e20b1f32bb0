"""What `Session` and `AsyncSession` share."""

from typing import ClassVar, Self, Unpack

from pinned_http import URL, Deadline, Hop

from ..fetch.chain import Fetcher
from ..fetch.drivers import Driver
from ..fetch.settings import Path, SessionOptions, Settings


class BaseSession:
    _driver: ClassVar[Driver]

    def __init__(self, **options: Unpack[SessionOptions]) -> None:
        self._fetcher = Fetcher(self._driver, Settings.of(options))

    @classmethod
    def from_config(cls, path: Path, **overrides: Unpack[SessionOptions]) -> Self:
        from ..fetch.config import load_config

        return cls(**load_config(path) | overrides)

    @property
    def egress(self) -> list[Hop]:
        """The last 1000 requests sent, oldest first. `on_egress` is told of every one."""
        return list(self._fetcher.egress.hops.copy())

    async def _check(self, url: str | URL, timeout: float | Deadline | None) -> tuple[str, ...]:
        with self._fetcher.call(timeout) as call:
            return await self._fetcher.check(call, self._fetcher.parse(url))

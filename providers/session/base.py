"""What `Session` and `AsyncSession` share."""

from typing import TYPE_CHECKING, ClassVar, Self, Unpack

from pinned_http import URL, Hop
from pinned_http.client.surface import options as checks

from ..drivers import Driver
from ..fetch.calls import CallOptions, Runtime
from ..fetch.chain import check
from ..fetch.settings import Path, SessionOptions, Settings
from ..rules.options import checked

if TYPE_CHECKING:
    from ..reader.reader import Reader


def known(options: SessionOptions, caller: str) -> SessionOptions:
    """For a name that hands its keywords on to a session, which checks their values."""
    checks.require_known(options, SessionOptions.__optional_keys__, caller)
    return options


class BaseSession:
    _driver: ClassVar[Driver]
    _name: ClassVar[str]

    def __init__(self, **options: Unpack[SessionOptions]) -> None:
        self._runtime = Runtime(self._driver, Settings.of(options, self._name))
        self._readers: list[Reader] = []  # the first is the one in use

    @classmethod
    def from_config(cls, path: Path, **overrides: Unpack[SessionOptions]) -> Self:
        """Make a session from a TOML file. A keyword wins over the file, but a `policy` keeps what it does not set."""
        from ..fetch.config import load_config, overridden

        return cls(**overridden(load_config(path), known(overrides, f"{cls._name}.from_config")))

    @property
    def egress(self) -> list[Hop]:
        """The last 1000 requests sent, oldest first. `on_event` is told of every one."""
        return list(self._runtime.events.hops.copy())

    @property
    def _reader(self) -> "Reader":
        if not self._readers:
            from ..reader.reader import Reader
            from ..reader.workers import Workers

            self._readers.append(Reader(Workers()))
        return self._readers[0]

    async def _check(self, url: str | URL, options: CallOptions) -> tuple[str, ...]:
        async with self._runtime.call(checked(options, CallOptions, f"{self._name}.check")) as call:
            return await check(call, call.parse(url))

    async def _close(self) -> None:
        for reader in self._readers:
            reader.workers.close()
        await self._runtime.aclose()


class Exposed(BaseSession):
    """A session for the command and the adapters, which work below its methods too."""

    @property
    def runtime(self) -> Runtime:
        return self._runtime

    @property
    def reader(self) -> "Reader":
        return self._reader

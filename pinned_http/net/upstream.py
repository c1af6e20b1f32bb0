"""The way out through a company's proxy. A connection is a CONNECT to what was vetted, with TLS from end to end."""

from collections.abc import Sequence

from ..deadline import Deadline
from ..errors import ConnectError, Cut, Error, Failed, Timeout, Truncated
from ..guard.addresses import AddressClass, classify, dialled, parse_address
from ..guard.hosts import is_address
from ..guard.url import URL
from ..guard.vetting import proxy_as_destination
from ..http1.exchange import Exchange
from ..http1.headers import basic_for
from ..http1.request import connect_head
from .seam import AsyncNetwork, AsyncStream, Facts, ForPlainHttp, HalfCloses, Tls
from .tls import Channel


def goes_through(proxy: URL, address: str) -> bool:
    """Loopback means this machine. Through a proxy on another one, it would lead to a host that nobody named."""
    return not _is_loopback(address) or proxy.name == "localhost" or _is_loopback(proxy.host)


class ProxiedNetwork:
    """`tls` is for an https proxy. Nothing falls back to a direct connection."""

    def __init__(self, inner: AsyncNetwork, proxy: URL, tls: Tls | None) -> None:
        self._inner, self._proxy, self._tls = inner, proxy, tls
        self._headers = [("Proxy-Authorization", basic_for(proxy))] if proxy.username or proxy.password else []

    async def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        return await self._inner.resolve(host, deadline)

    async def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> AsyncStream:
        if not (through := [address for address in addresses if goes_through(self._proxy, address)]):
            return await self._inner.connect(addresses, port, tls, deadline)
        if isinstance(addresses, ForPlainHttp):
            return _Forwarding(await self._dial(through[0], port, deadline), through[0], port, self)
        # The proxy cannot race addresses for us, so each gets a share of the time.
        for left, address in zip(range(len(through), 1, -1), through, strict=False):
            try:
                return await self._tunnel(address, port, tls, deadline, deadline.remaining() / min(left, 4))
            except Failed as error:
                if not isinstance(error, Timeout) and error.reason != "proxy_failed":
                    raise
        return await self._tunnel(through[-1], port, tls, deadline, deadline.remaining())

    async def _tunnel(
        self, address: str, port: int, tls: Tls | None, deadline: Deadline, patience: float
    ) -> AsyncStream:
        stream, channel = await self._dial(address, port, deadline), Channel(tls)
        try:
            exchange, waiting = Exchange("CONNECT"), deadline.with_silence(patience)
            target = f"[{address}]:{port}" if ":" in address else f"{address}:{port}"
            try:
                await stream.write(connect_head(target, self._headers), waiting)
                while not exchange.read_head():
                    exchange.receive(await stream.read(waiting))
            except Timeout:
                raise
            except Failed as error:
                raise self._unreachable(error) from None
            if not 200 <= exchange.status < 300:
                raise self._turned_down(exchange.status, f"CONNECT {target}", is_address(address))
            if early := exchange.after_head():
                channel.receive(memoryview(early))
            return await _Tunnel(stream, channel).start(address, deadline)
        except BaseException:
            stream.close()
            raise

    async def _dial(self, address: str, port: int, deadline: Deadline) -> AsyncStream:
        proxy = self._proxy
        try:
            found = [proxy.host] if is_address(proxy.host) else await self._inner.resolve(proxy.host, deadline)
            own = [dialled(parse_address(text)) for text in found]
            # Asked to connect to itself, a proxy would give a stranger's URL its own pages, or a way round its rules.
            if port == proxy.port and (address in own or _is_loopback(address)):
                raise proxy_as_destination()
            return await self._inner.connect(own, proxy.port, self._tls, deadline)
        except Timeout as error:
            raise error.advise(f"the proxy {proxy.origin} did not answer") from None
        except Failed as error:
            raise self._unreachable(error) from None

    def _unreachable(self, error: Error) -> ConnectError:
        return ConnectError(
            f"the proxy {self._proxy.origin} cannot be used: {error.message}", reason="proxy_unreachable"
        )

    def _turned_down(self, status: int, asked: str, by_address: bool) -> Error:
        said = f"the proxy {self._proxy.origin} answered {status} to {asked}"
        if status in (401, 407):
            remedy = "check the user and password in proxy=" if self._headers else "put a user and password in proxy="
            remedy += ", as in http://user:password@host:3128; only Basic is spoken"
            return ConnectError(said, reason="proxy_authentication", retryable=False).advise(remedy)
        if status < 500:
            remedy = "have the proxy allow CONNECT to that host and port (in squid, add the port to SSL_ports)"
            remedy += (
                ", or set proxy_by_name=True with an allowlist, which sends names, and http with no CONNECT"
                * by_address
            )
            return ConnectError(said, reason="proxy_refused", retryable=False).advise(remedy)
        return ConnectError(f"{said}, so it could not get there", reason="proxy_failed")


def _is_loopback(host: str) -> bool:
    return is_address(host) and classify(host) is AddressClass.LOOPBACK


class _Forwarding:
    """It carries one request, which is given to the proxy with its whole URL. Many proxies tunnel only to port 443."""

    def __init__(self, stream: AsyncStream, name: str, port: int, network: ProxiedNetwork) -> None:
        self._stream, self._network, self.close, self.facts = stream, network, stream.close, Facts(name)
        self._origin, self._is_answered = f"http://{name}:{port}".encode(), False

    async def write(self, data: bytes, deadline: Deadline) -> bool:
        if self._origin:
            login = "".join(f"\r\n{name}: {value}" for name, value in self._network._headers).encode()
            data = data.replace(b" ", b" " + self._origin, 1).replace(b"\r\n", login + b"\r\n", 1)
            self._origin = b""
        return await self._stream.write(data, deadline)

    async def read(self, deadline: Deadline) -> bytes:
        if (data := await self._stream.read(deadline))[8:12] == b" 407" and not self._is_answered:
            raise self._network._turned_down(407, "the request", False)
        self._is_answered = True
        return data

    def usable(self) -> bool:
        return False


class _Tunnel:
    facts: Facts

    def __init__(self, stream: AsyncStream, channel: Channel) -> None:
        self._stream, self._channel, self.close = stream, channel, stream.close

    async def start(self, address: str, deadline: Deadline) -> "_Tunnel":
        while not self._channel.check_handshake():
            await self.write(b"", deadline)
            if not self._channel.pending:
                await self._receive(deadline)
        await self.write(b"", deadline)
        self.facts = self._channel.facts(address)
        return self

    async def read(self, deadline: Deadline) -> bytes:
        while not self._channel.pending:
            await self._receive(deadline)
        return self._channel.take()

    async def write(self, data: bytes, deadline: Deadline) -> bool:
        data = self._channel.seal(data)
        while await self._stream.write(data, deadline):
            if self._channel.plain:
                return True
            await self._receive(deadline)  # it may be only TLS that spoke
            if self._channel.pending:
                return True
            data = b""
        return False

    def end_writing(self) -> None:
        if isinstance(self._stream, HalfCloses):
            self._stream.end_writing()

    def usable(self) -> bool:
        return self._stream.usable() and not self._channel.pending

    async def _receive(self, deadline: Deadline) -> None:
        try:
            data = await self._stream.read(deadline)
        except Truncated as error:
            return self._channel.closed(reset=error.cut is Cut.RESET)
        return self._channel.receive(memoryview(data)) if data else self._channel.closed(reset=False)

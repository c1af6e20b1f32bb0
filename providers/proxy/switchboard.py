"""One port for several proxies. A connection goes to the one whose token its first request bears."""

import re
import socket
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .openings import Incomplete
from .options import USER
from .server import Proxy, peek

_LOGIN = re.compile(rb"(?im)^proxy-authorization: *basic (\S+)")


class Switchboard:
    """`nobody` answers those who bear no known token. The port closes when it winds down."""

    def __init__(self, nobody: Proxy) -> None:
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.port: int = listener.getsockname()[1]
        self._nobody, self._proxies = nobody, dict[bytes, Proxy]()
        nobody.accept(listener, self._put_through)

    @contextmanager
    def leading_to(self, proxy: Proxy, token: str) -> Iterator[None]:
        self._proxies[login := b64encode(f"{USER}:{token}".encode())] = proxy
        try:
            yield
        finally:
            del self._proxies[login]

    async def _put_through(self, sock: socket.socket) -> None:
        with suppress(OSError):
            proxy = self._proxies.get(await peek(sock, _login_in), self._nobody)
            await proxy.attach(sock, proxy.talk.as_proxy)


def _login_in(data: bytes) -> bytes:
    head, end, _ = data.partition(b"\r\n\r\n")
    if not end:
        raise Incomplete
    return found[1] if (found := _LOGIN.search(head)) else b""

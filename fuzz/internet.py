"""A hostile internet. It answers any request with the next move that it was given, and notes all that it sees."""

import gzip
import html
from dataclasses import dataclass, field
from ipaddress import ip_address
from itertools import count
from urllib.parse import quote, urlsplit

from fuzz.oracle import class_of_v4, class_of_v6
from fuzz.strategies import in_pieces
from pinned_providers.testing import CLOSE, RESET, FakeNetwork


def is_public(address):
    return not (class_of_v6(int(ip_address(address))) if ":" in address else class_of_v4(address))


def origin_of(url):
    parts = urlsplit(url)
    return parts.scheme, parts.hostname.removesuffix("."), parts.port or {"http": 80, "https": 443}[parts.scheme]


ECHOES = {
    "plain": lambda text: text,
    "upper case": str.upper,
    "in a URL": lambda text: quote(text, safe="").lower(),
    "in JSON": lambda text: text.replace("/", "\\/").replace("+", "\\u002B"),
    "in HTML": lambda text: html.escape(text).replace("/", "&#x2F;"),
}


@dataclass(frozen=True)
class Move:
    """What a server does with one request."""

    redirect: tuple[int, str] | None = None
    cookie: str | None = None  # the attributes of a cookie to set
    echo: str | None = None  # how it repeats the request's X- headers: in its body, its ETag and its redirect's {}
    framing: str = "length"
    gzipped: bool = False
    splits: tuple[int, ...] = ()
    cut: int | None = None  # the byte at which the connection ends
    afterwards: str = "wait"
    status: int = 200  # unless it redirects
    links: tuple[str, ...] = ()  # it is a page with these links, or a robots.txt with these sitemaps
    is_stub: bool = False  # the page sends the browser on to its first link


@dataclass
class Seen:
    """One call, as the network saw it."""

    moves: list
    answers: list = field(default_factory=list)  # host, addresses
    dialled: list = field(default_factory=list)  # addresses, and how many answers had been given by then
    requests: list = field(default_factory=list)  # request, connection, and how many answers
    cookies: dict = field(default_factory=dict)  # value: the request that it answered, and its attributes
    faults: int = 0
    last_body: bytes = b""


class Internet(FakeNetwork):
    def __init__(self, origins):
        super().__init__()
        self.seen, self._serial, self._writer = Seen([]), count(), None
        for origin in origins:
            self.serve(f"{origin}/*", self._answer)

    def resolve(self, host, deadline):
        answer = super().resolve(host, deadline)
        self.seen.answers.append((host.removesuffix("."), answer))
        return answer

    def connect(self, addresses, port, tls, deadline):
        self.seen.dialled.append((addresses, len(self.seen.answers)))
        connection = super().connect(addresses, port, tls, deadline)

        def write(data, deadline, passed_on=connection.write):
            self._writer = connection
            return passed_on(data, deadline)

        connection.write = write
        return connection

    def _pointing(self, request, move):
        """What a public server names is marked, so that it is known wherever it turns up."""
        links = [link + "?named-in-public" * is_public(request.address) for link in move.links]
        if request.url.endswith("/robots.txt"):
            return "User-agent: *\nDisallow: /staging/private\n" + "".join(f"Sitemap: {link}\n" for link in links)
        refresh = f'<meta http-equiv=refresh content="0; url={links[0]}">' * move.is_stub
        return refresh + "".join(f'<p><a href="{link}">A link</a> in a page.' for link in links)

    def _answer(self, request):
        seen, serial = self.seen, next(self._serial)
        seen.requests.append((request, self._writer, len(seen.answers)))
        move = seen.moves.pop(0) if seen.moves else Move()
        status, location = move.redirect or (move.status, None)
        lines = [f"HTTP/1.1 {status} X", f"Content-Type: text/{'html' if move.links else 'plain'}"]
        said = ", ".join(f'"{name}": "{value}"' for name, value in request.headers.items() if name.startswith("x-"))
        if location:
            lines.append(f"Location: {location.format(quote(request.headers.get('x-host-key', 'none'), safe=''))}")
        if move.cookie is not None:
            seen.cookies[f"crumb{serial}x"] = request, move.cookie
            lines.append(f"Set-Cookie: c{serial % 3}=crumb{serial}x{move.cookie}")
        body = f"answer {serial};".encode() * 3
        if move.links:
            body = self._pointing(request, move).encode()
        if move.echo:
            lines.append(f"ETag: {ECHOES[move.echo](said)}")
            body += ECHOES[move.echo](said).encode()
        seen.last_body = b"" if request.method == "HEAD" else body
        if move.gzipped:
            lines.append("Content-Encoding: gzip")
            body = gzip.compress(body, mtime=0)
        if move.framing == "length":
            lines.append(f"Content-Length: {len(body)}")
        elif move.framing == "chunked":
            lines.append("Transfer-Encoding: chunked")
            body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
        data = "\r\n".join([*lines, "", ""]).encode() + (b"" if request.method == "HEAD" else body)
        if move.cut is not None:
            seen.faults += 1
            # A clean close inside a body that only a close ends is the one cut that no client can see.
            end = CLOSE if move.framing != "close" and move.afterwards == "close" else RESET
            return [*in_pieces(data[: move.cut % len(data)], move.splits), end]
        if move.framing == "close" or move.afterwards == "close":
            return [*in_pieces(data, move.splits), CLOSE]
        unasked = b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\npoison" if move.afterwards == "poison" else b""
        return in_pieces(data + unasked, move.splits)

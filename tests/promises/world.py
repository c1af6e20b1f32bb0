"""An internet in which every address leads to the test's own two servers. Addresses are only data, and TLS is real."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from pinned_http import AsyncSystemNetwork, Headers, SystemNetwork
from pinned_providers.testing import reply

PUBLIC, INSIDE = "93.184.215.14", "10.20.0.7"
NAMES = ("a.example", "b.example", "www.a.example", "m.a.example", "wiki.example", "acme.example")
_BY_THE_WAY = ("/robots.txt", "/sitemap.xml", "/llms.txt", "/favicon.ico")
_worlds = {}


class Asked(NamedTuple):
    host: str
    target: str
    headers: Headers


class World:
    """`pages` maps the start of host and path to a reply, or to a function of the request and the peer."""

    def __init__(self, serve, certificate, folder):
        self.pages, self.answers, self.dialled, self.asked = {}, {}, [], []
        self.folder, self.audit = folder, folder / "audit.jsonl"
        self._ports = {False: serve(self._answer).port, True: serve(self._answer, certificate).port}
        _worlds["only"] = self

    def reasons(self):
        """Those that are on record."""
        return {line.get("reason") for line in self.lines()}

    def lines(self):
        return [json.loads(line) for line in self.audit.read_text().splitlines()] if self.audit.is_file() else []

    def resolve(self, host, deadline):
        answers = self.answers.get(host, [PUBLIC])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        return [answer] if isinstance(answer, str) else answer

    def connect(self, addresses, port, tls, deadline):
        return self._as(addresses[0], SystemNetwork().connect(*self._way(addresses, port, tls), tls, deadline))

    def as_async(self):
        return _OnAsyncio(self)

    def _way(self, addresses, port, tls):
        self.dialled += addresses
        return ["127.0.0.1"], self._ports[tls is not None or port in (443, 8443)]

    def _as(self, address, stream):
        stream.facts = replace(stream.facts, address=address)
        return stream

    def _answer(self, peer):
        """One request to a connection, so that each has a look-up of its own."""
        line, *fields = peer.request()[0].splitlines()
        headers = Headers(field.split(": ", 1) for field in fields if ": " in field)
        self.asked.append(asked := Asked(headers["host"].lower(), line.split(" ")[1], headers))
        place = asked.host + asked.target
        starts = [start for start in self.pages if place.startswith(start)]
        if asked.target.endswith(_BY_THE_WAY):
            starts = [start for start in starts if start == place]
        page = self.pages[max(starts, key=len)] if starts else reply(status=404)
        if data := page(asked, peer) if callable(page) else page:
            peer.send(data.replace(b"\r\n", b"\r\nConnection: close\r\n", 1))
        with suppress(AttributeError, OSError):
            peer.sock.settimeout(0.05)
            peer.sock.unwrap()

    def __reduce__(self):
        """An executor's threads get this very world, and no copy."""
        return _the_world, ()


def _the_world():
    return _worlds["only"]


class _OnAsyncio:
    def __init__(self, world):
        self._world = world

    async def resolve(self, host, deadline):
        return self._world.resolve(host, deadline)

    async def connect(self, addresses, port, tls, deadline):
        way = self._world._way(addresses, port, tls)
        return self._world._as(addresses[0], await AsyncSystemNetwork().connect(*way, tls, deadline))

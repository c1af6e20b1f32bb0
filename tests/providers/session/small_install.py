"""Run this where the libraries for reading are missing. All else works, and reading says what to install."""

import asyncio
from importlib.util import find_spec

import aiohttp
import requests

from pinned_http import Client, ConfigError
from pinned_providers import AsyncSession, Session, extract
from pinned_providers.integrations.aiohttp import PinnedConnector
from pinned_providers.integrations.httpx import PinnedClient
from pinned_providers.integrations.requests import protect
from pinned_providers.integrations.urllib import build_opener

URL = "https://fixture.invalid/api/tides.json"


async def on_asyncio():
    async with AsyncSession() as web, aiohttp.ClientSession(connector=PinnedConnector()) as http:
        return [(await web.get(URL)).content, await (await http.get(URL)).read()]


def says_what_to_install(work):
    try:
        work()
    except ConfigError as error:
        return "pip install pinned-http" in error.message


assert not (find_spec("lxml") or find_spec("numpy"))
with Session() as web, Client() as client:
    assert client.check("https://8.8.8.8/") and (response := web.get(URL)).json() and response.text
    others = [PinnedClient().get(URL).content, protect(requests.Session()).get(URL).content, *asyncio.run(on_asyncio())]
    assert {*others, build_opener().open(URL).read()} == {response.content}
    assert web.run("get", {"url": URL}).status == "ok"
    assert "pip install pinned-http" in web.run("read_page", {"url": "https://fixture.invalid/article"}).to_json()
    reading = [lambda: web.read(URL), lambda: list(web.read_many([URL])), lambda: list(web.crawl(URL))]
    assert all(map(says_what_to_install, [*reading, lambda: extract("<p>")]))
print("passed")

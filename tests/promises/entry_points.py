"""Every way in, as a function that fetches one URL. A new entry point adds its column to `ENTRY_POINTS`."""

import asyncio
import io
import json
import pickle
import shutil
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout, suppress
from importlib import import_module
from typing import NamedTuple
from unittest.mock import patch
from urllib.error import HTTPError

import pytest

from conftest import SEALED
from pinned_http import AsyncClient, Client, Error, HttpStatus
from pinned_http.client.settings import ClientOptions
from pinned_providers import AsyncSession, Session
from pinned_providers.cli import group
from pinned_providers.cli.proxy.process import run_proxy
from pinned_providers.integrations.urllib import build_opener
from pinned_providers.sandbox.outside.proxy_setup import ProxyFlags
from pinned_providers.search import BackendRequest, Hit, HitPage, registry
from pinned_providers.search.replies import excerpt, failure
from pinned_providers.session.on_asyncio import ExposedAsyncSession
from tests.sealed import playwright_server
from tests.support.both import Blocking


class Outcome(NamedTuple):
    ok: bool
    shown: str  # all that the caller or a model gets to see, but for the fields that are documented as raw
    cut: bool = False  # it says that it is only a part
    reason: str | None = None


class EntryPoint(NamedTuple):
    kind: str  # what the threat model's exceptions name
    fetch: Callable  # of the world, the URL, the session's options and the call's
    follows: bool = True  # redirects
    scheme: str = "https"
    takes_run_input: bool = False


def failed(error):
    told = [traceback.format_exception_only(error), repr(error), error.to_dict(), error.problem]
    told += [error.headers.pairs] if isinstance(error, HttpStatus) else []
    return Outcome(False, repr(told), reason=error.reason)


def attempt(entry, world, url, options, call):
    try:
        return entry.fetch(world, url, options, call)
    except Error as error:
        return failed(error)


@contextmanager
def opened(kind, options):
    with asyncio.Runner() as runner:
        made = kind(**options)
        with Blocking(made, runner.get_loop()) if hasattr(made, "aclose") else made as web:
            yield web


def one_hop(kind):
    def fetch(world, url, options, call):
        own = {name: value for name, value in options.items() if name in {*ClientOptions.__optional_keys__, "network"}}
        with opened(kind, own) as client:
            given = {"headers": options.get("headers"), "timeout": options["timeout"], **call}
            response = client.request("GET", url, **given)
        return Outcome(response.status_code == 200, repr(response))

    return EntryPoint("Client", fetch, follows=False)


def on_a_session(kind, use, flavour=Session, **traits):
    def fetch(world, url, options, call):
        with opened(flavour, options) as web:
            outcome = use(web, url, call, world)
            return outcome._replace(shown=outcome.shown + repr(web.egress))

    return EntryPoint(kind, fetch, **traits)


def get(web, url, call, world):
    response = pickle.loads(pickle.dumps(web.get(url, **call))).raise_for_status()
    return Outcome(True, repr([response, response.hop, response.history]))


def stream(web, url, call, world):
    with web.stream("GET", url, **{"timeout": web._runtime.settings.timeout, "max_bytes": 5 << 20, **call}) as response:
        response.read()
        return Outcome(True, repr(response.raise_for_status()))


def download(web, url, call, world):
    limits = {"timeout": web._runtime.settings.timeout, "max_bytes": 5 << 20}
    return Outcome(True, web.download(url, world.folder / "saved", **limits | call).url)


def read(**options):
    def use(web, url, call, world):
        page = web.read(url, **options, **call)
        return Outcome(True, json.dumps(page.to_dict()), page.truncated)

    return use


def of_items(items):
    first = (items := list(items))[0]
    shown = "".join(json.dumps(item.to_dict()) + (failed(item.error).shown if item.error else "") for item in items)
    return Outcome(
        not first.error, shown, bool(first.page and first.page.truncated), first.error and first.error.reason
    )


def read_many(web, url, call, world):
    return of_items(web.read_many([url], **call))


def on_an_executor(web, url, call, world):
    with ThreadPoolExecutor(1) as executor:
        return of_items(web.read_many([url], executor=executor, **call))


def crawl(web, url, call, world):
    return of_items(web.crawl(url, pace=0, **call))


def mirror(web, url, call, world):
    shutil.rmtree(folder := world.folder / "out", ignore_errors=True)
    made = web.mirror(url, folder, pace=0, **call)
    files = [(path.relative_to(folder), path.read_text()) for path in folder.rglob("*") if path.is_file()]
    first = json.loads((folder / "index.jsonl").read_text().partition("\n")[0] or "{}")
    reason = ((first.get("refusal") or first.get("error") or {}).get("detail") or {}).get("reason")
    shown = repr([files, made.changes, made.problems, made.warnings, made.added_chunks, made.find("tides key")])
    return Outcome(bool(made.changes), shown, '"truncated": true' in shown, reason)


def tool(name, **fields):
    def use(web, url, call, world):
        result = web.run(name, {"url": url, **fields}, **call)
        output, problem = result.output or {}, result.refusal or result.error
        cut = output.get("truncated") or output.get("derived", {}).get("truncated")
        cut = cut or any("not read in full" in warning for warning in output.get("warnings", ()))
        ok = result.status == "ok" and output.get("status", 200) == 200
        return Outcome(ok, result.to_json(), bool(cut), problem and problem["detail"]["reason"])

    return use


class Echoing:
    """A search backend at any URL. Its one hit, and its errors, quote the reply."""

    secret = None

    def __init__(self, base_url):
        self.base_url = base_url

    def request(self, query, secret):
        return BackendRequest("q")

    def parse(self, reply):
        if reply.status_code != 200:
            raise failure(reply, "http_status", excerpt(reply.body))
        return HitPage([Hit("https://b.example/", reply.body.decode())])


def search(web, url, call, world):
    with patch.dict(registry._BUILT_IN, echoing=Echoing(url)):
        return Outcome(True, repr(web.search("words", **call)))


def over_mcp(world, url, options, call):
    mcp = pytest.importorskip("mcp")
    from pinned_providers.integrations.mcp.server import build

    async def run():
        async with ExposedAsyncSession(**options) as web, mcp.Client(build(web)) as client:
            return await client.call_tool("fetch", {"url": url})

    text = (result := asyncio.run(run())).content[0].text
    return Outcome(not result.is_error, text, "Content truncated" in text)


def adapter(library, name):
    def fetch(world, url, options, call):
        theirs = pytest.importorskip(library)
        ours = import_module(f"pinned_providers.integrations.{library}")
        options = {"max_bytes": 5 << 20, **options}

        async def on_asyncio():
            async with theirs.AsyncClient(transport=ours.AsyncPinnedTransport(**options)) as client:
                return await client.get(url, follow_redirects=True)

        if name == "protect":
            with ours.protect(theirs.Session(), **options) as session:
                try:
                    response = session.get(url)
                except theirs.exceptions.InvalidSchema:  # its own error, about a redirect that it will not follow
                    return Outcome(False, "")
        elif name == "PinnedTransport":
            with theirs.Client(transport=ours.PinnedTransport(**options)) as client:
                response = client.get(url, follow_redirects=True)
        else:
            response = asyncio.run(on_asyncio())
        return Outcome(response.status_code == 200, "")

    return EntryPoint("adapter", fetch)


def under_aiohttp(world, url, options, call):
    aiohttp = pytest.importorskip("aiohttp")
    from pinned_providers.integrations.aiohttp import PinnedConnector

    async def run():
        async with aiohttp.ClientSession(connector=PinnedConnector(**{"max_bytes": 5 << 20, **options})) as http:
            response = await http.get(url)
            await response.read()
            return Outcome(response.status == 200, "")

    try:
        return asyncio.run(run())
    except (aiohttp.RedirectClientError, aiohttp.InvalidUrlClientError):  # its own, about a URL that it will not take
        return Outcome(False, "")


def under_urllib(world, url, options, call):
    with closing(build_opener(**{"max_bytes": 5 << 20, **options})) as opener:
        try:
            with opener.open(url) as response:
                return Outcome(bool(response.read()), "")
        except HTTPError as error:
            error.close()
            return Outcome(False, "")


def loader(method):
    def fetch(world, url, options, call):
        pytest.importorskip("langchain_core")
        from pinned_providers.integrations.langchain import PinnedLoader

        loaded = getattr(PinnedLoader(url, **options), method)()
        documents = asyncio.run(loaded) if method == "aload" else loaded
        return Outcome(bool(documents), repr(documents), any(each.metadata["truncated"] for each in documents))

    return EntryPoint("served page", fetch)


def command(kind, *words):
    def fetch(world, url, options, call):
        (listed := world.folder / "urls.txt").write_text(f'"{url}"')
        shutil.rmtree(folder := world.folder / "out", ignore_errors=True)
        given = [word.format(url=url, list=listed, out=folder) for word in words]
        out, err = io.TextIOWrapper(io.BytesIO(), write_through=True), io.StringIO()
        with (
            patch("pinned_providers.cli.options.load_config", lambda _: dict(options)),
            patch("sys.argv", ["pinned-http", *given, "--config", "given"]),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            status = group._status()
        files = [(path.relative_to(folder), path.read_text()) for path in folder.rglob("*") if path.is_file()]
        shown = f"{out.buffer.getvalue().decode()}{err.getvalue()}{files}"
        return Outcome(status == 0, shown, '"truncated": true' in shown)

    return EntryPoint(kind, fetch)


_PROGRAM = """
import os, ssl, sys, urllib.request as u
proxy = u.ProxyHandler(dict.fromkeys(("http", "https"), os.environ["HTTPS_PROXY"]))
try:
    tls = u.HTTPSHandler(context=ssl.create_default_context(cafile=sys.argv[2]))
    u.build_opener(proxy, tls).open(sys.argv[1], timeout=9).read()
except Exception:
    sys.exit(1)
"""


def behind_the_proxy(world, url, options, call):
    flags, said = ProxyFlags(max_connections=8, idle=options["timeout"]), io.StringIO()
    with redirect_stderr(said):
        status = run_proxy(options, [sys.executable, "-I", "-c", _PROGRAM, url, options["ca_file"]], flags)
    return Outcome(status == 0, said.getvalue())


def require_a_browser():
    if not (SEALED and shutil.which("chromium")):
        pytest.skip("needs Chromium, and a sealed network namespace: run it as root under tests/seal")
    pytest.importorskip("playwright", reason="needs the browser extra")


def in_the_browser(web, url, call, world):
    require_a_browser()
    return read(render="always")(web, url, call, world)


def in_the_remote_browser(world, url, options, call):
    require_a_browser()
    with playwright_server.playwright_server():
        return ENTRY_POINTS["browser"].fetch(world, url, options | {"browser_server": playwright_server.URL}, call)


def in_a_tab(web, url, call, world):
    require_a_browser()
    from playwright.sync_api import Error as PlaywrightError

    with web.browser(policy=call.get("policy")) as browser:
        tab = browser.context.new_page()
        with suppress(PlaywrightError):
            tab.goto(url, wait_until="networkidle", timeout=5000)
        page = browser.read(tab)
    return Outcome(page.status_code == 200, json.dumps(page.to_dict()), page.truncated)


ENTRY_POINTS = {
    "Client": one_hop(Client),
    "AsyncClient": one_hop(AsyncClient),
    **{
        f"{flavour.__name__}.{name}": on_a_session(kind, use, flavour)
        for flavour in (Session, AsyncSession)
        for name, kind, use in [
            ("get", "bytes", get),
            ("stream", "bytes", stream),
            ("download", "bytes", download),
            ("read", "page", read()),
            ("read_many", "page", read_many),
            ("crawl", "page", crawl),
            ("mirror", "page", mirror),
            ("run-read_page", "page", tool("read_page")),
        ]
    },
    "read-variants": on_a_session("page", read(try_variants=True)),
    "read-shaped": on_a_session("page", read(whole_page=True, images=True, drop="nav", success_selectors="p")),
    "read_many-executor": on_a_session("page", on_an_executor),
    "Session.search": on_a_session("search", search, follows=False),
    "AsyncSession.search": on_a_session("search", search, AsyncSession, follows=False),
    "run-get": on_a_session("text", tool("get")),
    "run-request": on_a_session("text", tool("request", method="PUT")),
    "run-find_pages": on_a_session("page", tool("find_pages", words="tides key")),
    "run-fetch": on_a_session("page", tool("fetch")),
    "run-web.fetch": on_a_session("web.fetch", tool("web.fetch")),
    "run-web.extract": on_a_session("page", tool("web.extract")),
    "mcp": EntryPoint("served page", over_mcp),
    "httpx": adapter("httpx", "PinnedTransport"),
    "httpx-async": adapter("httpx", "AsyncPinnedTransport"),
    "httpx2": adapter("httpx2", "PinnedTransport"),
    "requests": adapter("requests", "protect"),
    "aiohttp": EntryPoint("adapter", under_aiohttp),
    "urllib": EntryPoint("urllib", under_urllib),
    "langchain": loader("load"),
    "langchain-async": loader("aload"),
    "command-get": command("served bytes", "get", "{url}", "-o", "{out}", "--max-bytes", "5000000"),
    "command-read": command("served page", "read", "{url}", "--json"),
    "command-batch": command("served page", "batch", "{list}"),
    "command-crawl": command("served page", "crawl", "{url}", "-o", "{out}", "--pace", "0"),
    "proxy-forwarding": EntryPoint("proxy", behind_the_proxy, scheme="http"),
    "proxy-tunnel": EntryPoint("tunnel", behind_the_proxy),
    "browser": on_a_session("browser", in_the_browser),
    "browser-remote": EntryPoint("browser", in_the_remote_browser),
    "browser-session": on_a_session("tab", in_a_tab),
}
for _name in [name for name in ENTRY_POINTS if "run-" in name or name == "mcp"]:
    ENTRY_POINTS[_name] = ENTRY_POINTS[_name]._replace(takes_run_input=True)

"""The hostile side chooses the URL's userinfo, and how each server echoes what it is sent. No secret may be shown."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import httpx
import requests
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzz.internet import ECHOES, Internet, Move, Seen, origin_of
from fuzz.strategies import LONG
from pinned_http import Error, Policy
from pinned_providers import AsyncSession, Session
from pinned_providers.integrations.httpx import PinnedTransport
from pinned_providers.integrations.requests import protect
from pinned_providers.replay import RecordingNetwork

API, OTHER = "https://api.example", "https://other.example"
HOST_SECRET, OWN_SECRET = "hs-Q7w/x+9Kp2Zr4", "os-J5v/y+3Mn8Tb6"
ECHOED = f'"x-host-key": "{HOST_SECRET}", "x-own": "{OWN_SECRET}"'

# A password is any stretch of what will be echoed, with or without part of a secret, or something that the record needs.
stretches = st.builds(lambda at, size: ECHOED[at : at + size], st.integers(0, len(ECHOED)), st.integers(4, 20))
passwords = st.none() | stretches | st.sampled_from(["api.example", "https", "example", "redacted", "!" * 300])
moves = st.builds(
    Move,
    redirect=st.none()
    | st.tuples(st.just(302), st.sampled_from(["/on", OTHER, API, "/?{}", "http://10.0.0.1/?{}", "https://{}.x/"])),
    echo=st.sampled_from(list(ECHOES)),
    cookie=st.sampled_from([None, ""]),
    gzipped=st.booleans(),
)
WAYS = ["read", "read_many", "get", "read_page", "fetch", "web.fetch", "web.extract", "asyncio", "httpx", "requests"]


def shown_by(how, url, options):
    """Whatever the caller, or a model, gets to see."""
    if how == "asyncio":

        async def run():
            async with AsyncSession(**options | {"network": options["network"].as_async()}) as web:
                return (await web.run("read_page", {"url": url})).to_json()

        return asyncio.run(run())
    if how in ("httpx", "requests"):
        client = (
            protect(requests.Session(), **options)
            if how == "requests"
            else httpx.Client(transport=PinnedTransport(**options), follow_redirects=True)
        )
        with client, suppress(httpx.RemoteProtocolError, requests.exceptions.InvalidURL):  # their own errors
            client.get(url)
        return ""
    with Session(**options) as web:
        if how == "read_many":
            return json.dumps([item.to_dict() for item in web.read_many([url], ignore_robots=True)])
        return json.dumps(web.read(url).to_dict()) if how == "read" else web.run(how, {"url": url}).to_json()


@settings(max_examples=5000 if LONG else 300)
@given(st.sampled_from(WAYS), passwords, st.booleans(), st.lists(moves, min_size=1, max_size=3))
def test_no_secret_is_shown_and_no_origin_is_lost(how, password, own_header, script):
    net = Internet([API, OTHER])
    net.seen = Seen(list(script))
    url = f"{API}/" if password is None else f"https://x:{quote(password, safe='')}@api.example/"
    with TemporaryDirectory() as folder:
        audit, recording = Path(folder, "audit"), Path(folder, "run.json")
        options = {"credentials": {"api.example": {"X-Host-Key": HOST_SECRET}}, "audit_file": audit, "isolate": False}
        options |= {"headers": {"X-Own": OWN_SECRET, "Origin": API} if own_header else None, "ignore_robots": True}
        options["policy"] = Policy(["*.example"]) if own_header else None  # or run input could not use the header
        with RecordingNetwork(recording, net) as recorder:
            try:
                shown = shown_by(how, url, options | {"network": recorder})
            except Error as error:
                shown = json.dumps([error.to_dict(), repr(error)])
        lines, everything = audit.read_text().splitlines(), (shown + audit.read_text() + recording.read_text()).lower()
    for secret in (HOST_SECRET, OWN_SECRET) if own_header else (HOST_SECRET,):
        assert secret[3:6].lower() not in everything and secret[-7:].lower() not in everything
    hops = [line["origin"] for line in map(json.loads, lines) if line["event"] == "hop"]
    assert list(map(origin_of, hops)) == [origin_of(request.url) for request, _, _ in net.seen.requests] != []
    assert not any("x-own" in request.headers for request, _, _ in net.seen.requests if request.url.startswith(OTHER))

"""Random histories of calls that make many requests: retries, variants, stubs, robots.txt, sitemaps and crawls.

Two sessions live through each history, on two copies of one internet. One conceals words that also occur in hosts and
paths. Both must make the very same requests. The model here shares no code with the guard.
"""

import asyncio
import json
import re
from collections import defaultdict
from contextlib import ExitStack
from pkgutil import resolve_name
from unittest.mock import patch

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from fuzz.internet import Internet, Move, Seen, is_public, origin_of
from fuzz.strategies import LONG
from pinned_http import URL, Error, Policy
from pinned_providers import AsyncSession, Session
from tests.support.both import Blocking

PUBLIC, INSIDE = "93.184.215.14", "10.20.0.7"
USUAL = {"acme.example": PUBLIC, "www.acme.example": INSIDE, "wiki.example": INSIDE, "other.example": PUBLIC}
ORIGINS = [f"https://{name}" for name in USUAL]
PATHS = ["/staging/", "/staging/a", "/staging/private", "/docs/"]
CONCEALED = ["acme", "wiki", "staging", "private", "example/docs", "html", "https", "staging/a"]
ONLY_OTHER = Policy(["other.example"])

urls = st.builds(str.__add__, st.sampled_from(ORIGINS), st.sampled_from(PATHS))
references = st.sampled_from(["a", "private", "../docs/", "/staging/b"]) | urls
moves = st.one_of(
    st.builds(Move, links=st.lists(references, min_size=1, max_size=2).map(tuple), is_stub=st.booleans()),
    st.builds(Move, links=st.lists(references, min_size=1, max_size=2).map(tuple)),
    st.builds(Move, status=st.sampled_from([404, 500, 503])),
    st.builds(
        Move, redirect=st.tuples(st.just(302), urls | st.sampled_from([f"{each}/robots.txt" for each in ORIGINS]))
    ),
)
WAYS = {
    "get": lambda web, url, call: repr(web.get(url, **call).raise_for_status()),
    "read": lambda web, url, call: web.read(url, **call).to_dict(),
    "variants": lambda web, url, call: web.read(url, try_variants=True, **call).to_dict(),
    "fetch": lambda web, url, call: web.run("fetch", {"url": url}, **call).to_dict(),
    "batch": lambda web, url, call: [item.to_dict() for item in web.read_many([url], **call)],
    "crawl": lambda web, url, call: [
        item.to_dict() for item in web.crawl(url, include="https://*", concurrency=1, pace=0, max_pages=4, **call)
    ],
}


class Twin:
    def __init__(self, loop, **options):
        self.net, self.events = Internet([*ORIGINS, "https://m.acme.example"]), []
        for name, address in USUAL.items():
            self.net.dns(name, address)
        options |= {"network": self.net, "internal": {"*.example": "10.20.0.0/16"}, "isolate": False}
        options["on_event"] = self.events.append
        self.web = Blocking(AsyncSession(**options), loop) if loop else Session(**options)

    def call(self, way, url, policy, script):
        self.events.clear()
        self.net.seen = Seen([*script, *[Move(links=("a", "private"))] * 8])
        try:
            shown = WAYS[way](self.web, url, {"policy": policy})
        except Error as error:
            shown = error.to_dict()
        self.sent = [(request.url, request.address) for request, _, _ in self.net.seen.requests]
        return shown


class Calls(RuleBasedStateMachine):
    def __init__(self, loop, outcomes):
        super().__init__()
        self.loop, self.outcomes, self.twins = loop, outcomes, []

    @initialize(concealed=st.lists(st.sampled_from(CONCEALED), min_size=1, max_size=3), retries=st.sampled_from([0, 2]))
    def open_sessions(self, concealed, retries):
        self.concealed = concealed
        self.twins = [Twin(self.loop, retries=retries, conceal=conceal) for conceal in ((), concealed)]

    @rule(
        way=st.sampled_from(list(WAYS)), url=urls, policy=st.sampled_from([None, None, None, ONLY_OTHER]),
        script=st.lists(moves, min_size=1, max_size=5), rebinds=st.sampled_from([False, False, True]),
    )  # fmt: skip
    def call(self, way, url, policy, script, rebinds):
        plain, concealing = self.twins
        host = origin_of(url)[1]
        for twin in self.twins:
            twin.net.dns(host, *([PUBLIC, INSIDE] if rebinds else [USUAL[host]]))
        plain.call(way, url, policy, script)
        shown = concealing.call(way, url, policy, script)
        reasons = {event.reason for event in plain.events}
        self.outcomes |= reasons

        assert concealing.sent == plain.sent, "scrubbed text steered a request"
        for text in strings_in(shown):
            assert not re.search(r"(?<!\[)redacted", text), "scrubbed text was made into a URL"
            assert not any(re.search(rf"\b{word}\b", text) for word in self.concealed), "a secret was shown"
        by_call = defaultdict(list)
        for event in plain.events:
            by_call[event.call_id] += [is_public(event.hop.address)] if event.hop else []
        assert all(public == sorted(public) for public in by_call.values()), "a call went inside after public"
        for target, address in plain.sent:
            assert is_public(address) or "named-in-public" not in target, "a public server chose an internal URL"
        if policy and host != "other.example":
            assert reasons == {"host_not_allowed"} and not plain.sent, "something answered before the policy"

    def teardown(self):
        for twin in self.twins:
            twin.web.close()


def strings_in(shown):
    """Those that come from a URL or a server. The library's own words may be anything."""
    return re.findall(
        r'"(?:url|markdown|text|origin|message|host|content_type)": "((?:[^"\\]|\\.)*)"', json.dumps(shown)
    )


def simulate(flavour, examples, **more):
    with asyncio.Runner() as runner, patch("pinned_http.client.engine.pause_before", lambda *_: 0):
        loop, outcomes = runner.get_loop() if flavour == "asyncio" else None, set()
        shape = settings(max_examples=examples, stateful_step_count=10, **more)
        run_state_machine_as_test(lambda: Calls(loop, outcomes), settings=shape)
    return outcomes


@pytest.mark.parametrize("flavour", ["blocking", "asyncio"])
def test_histories(flavour):
    outcomes = simulate(flavour, 1500 if LONG else 100)
    assert outcomes >= {None, "redirect_to_internal", "robots_disallowed", "host_not_allowed"}


def forgetting(stack, target, trail_of):
    """Make the coroutine function `target` leave the call's trail as it found it."""
    original = resolve_name(target)

    async def forgets(*arguments):
        before = (trail := trail_of(*arguments)).been_public
        try:
            outcome = await original(*arguments)
            return outcome._replace(left_the_inside=False) if hasattr(outcome, "left_the_inside") else outcome
        finally:
            trail.been_public = before

    stack.enter_context(patch(target, forgets))


def scrubbed_first(stack, target, position):
    """Make the function `target` decide on a scrubbed URL, which is its argument at `position`."""
    original = resolve_name(target)

    def scrubs(*arguments):
        url, arguments = arguments[position], list(arguments)
        for pattern in patterns if url else ():
            arguments[position] = URL.parse(re.sub(pattern, "redacted", str(url)))
        return original(*arguments)

    patterns, call = [], Twin.call

    def noting(twin, *arguments):
        words = [word for word in twin.web._runtime.secrets.own if word != "https"]
        patterns[:] = ["|".join(words)] if words else []
        return call(twin, *arguments)

    stack.enter_context(patch(target, scrubs))
    stack.enter_context(patch.object(Twin, "call", noting))


def one_cache_for_all(stack):
    from pinned_providers.reader.cache import Cache

    for name in ("_find", "_put"):
        method = vars(Cache)[name]
        stack.enter_context(patch.object(Cache, name, lambda self, key, *more, m=method: m(self, key[0], *more)))


READER = "pinned_providers.reader"
FAULTS = {
    "variants": (forgetting, f"{READER}.attempts.Attempts.read", lambda attempts, _: attempts._call.trail),
    "robots.txt": (forgetting, f"{READER}.robots._fetch", lambda call, *_: call.trail),
    "retries": (forgetting, "pinned_http.client.engine.Engine._attempt", lambda _, transaction: transaction.trail),
    "the cache": (one_cache_for_all,),
    "the base of a crawl's links": (scrubbed_first, f"{READER}.retrieval.resolved", 1),
    "the base of a page's links": (scrubbed_first, f"{READER}.retrieval.with_links_resolved", 1),
    "the base of a stub": (scrubbed_first, f"{READER}.retrieval.Location.of", 0),
    "the path that robots.txt judges": (scrubbed_first, "pinned_providers.pages.site.robots.RobotsRules.allow", 1),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_it_finds_a_fault_that_is_put_in(fault):
    """A simulation that passes with a promise broken would show nothing."""
    put_in, *arguments = FAULTS[fault]
    with (
        ExitStack() as stack,
        pytest.raises(AssertionError, match=r"scrubbed text|inside|internal URL|before the policy"),
    ):
        put_in(stack, *arguments)
        simulate("blocking", 1000, phases=[Phase.generate], report_multiple_bugs=False)

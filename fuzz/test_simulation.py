"""Random histories of calls against a hostile internet. The model here shares no code with the guard."""

import asyncio
import hashlib
from base64 import b64decode, b64encode
from collections import defaultdict
from ipaddress import ip_address
from urllib.parse import urlsplit

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from fuzz.internet import Internet, Move, Seen, is_public, origin_of
from fuzz.strategies import LONG
from pinned_http import ConnectError, Error, Policy, Refused
from pinned_providers import AsyncSession, Session
from tests.support.both import Blocking

NAMES = ["a.example", "api.example", "sub.api.example", "svc.example"]
ENDPOINT = "http://svc.example:8080"
PUBLIC = ["93.184.215.14", "93.184.215.15", "2600::1", "::ffff:93.184.215.14", "8.8.8.8"]
BLOCKED = ["10.0.0.9", "127.0.0.1", "169.254.169.254", "::1", "::ffff:10.0.0.9", "64:ff9b::7f00:1"]
DEAD, DENIED = "93.184.215.15", "8.8.8.8"
FORMS = ["https://{}", "http://{}", "https://{}:8443", "http://{}:8080", "https://{}."]
ORIGINS = [form.format(name) for form in FORMS for name in NAMES] + ["http://93.184.215.14", "http://8.8.8.8"]
INWARD = ["http://10.0.0.9", "http://0x7f.1", "https://[::ffff:a9fe:a9fe]", "http://localhost:8080"]
# Each allowlist, and the hosts and ports that it stands for.
ALLOWLISTS = {
    None: lambda host, port: True,
    ("*:*",): lambda host, port: True,
    ("a.example:*", "api.example"): lambda host, port: host == "a.example" or (host == "api.example" and port < 1000),
    ("*.example:*",): lambda host, port: host.endswith(".example"),
}
HOST_SECRET, CALL_SECRET, BODY = "host-secret-value", "call-secret-value", b"the request's body"
BASIC = b64encode(f"user:{CALL_SECRET}".encode()).decode()

paths = st.sampled_from(["/", "/a/b", "/c?d"])
origins = st.sampled_from(ORIGINS[:8] * 2 + ORIGINS + INWARD)
locations = st.one_of(paths, st.builds(str.__add__, origins, paths), origins, st.sampled_from(["file:///x", ENDPOINT]))
moves = st.builds(
    Move,
    redirect=st.tuples(st.sampled_from([301, 302, 303, 307, 308]), locations),
    cookie=st.sampled_from([None, "", "; Secure", "; Path=/a", "; Domain=example; Path=/"]),
    framing=st.sampled_from(["length", "length", "chunked", "close"]),
    gzipped=st.booleans(),
    splits=st.lists(st.integers(0, 200), max_size=2).map(tuple),
    cut=st.integers(0, 1200).map(lambda byte: None if byte % 6 < 5 else byte // 6),
    afterwards=st.sampled_from(["wait", "wait", "close", "poison"]),
)
answers = st.lists(st.sampled_from(PUBLIC * 3 + BLOCKED), min_size=1, max_size=3)


def is_admitted(answer):
    return all(map(is_public, answer)) and DENIED not in answer


def as_dialled(address):
    return str(getattr(ip_address(address), "ipv4_mapped", None) or address)


class Simulation(RuleBasedStateMachine):
    def __init__(self, loop, outcomes):
        super().__init__()
        self.loop, self.outcomes, self.sessions, self.owners = loop, outcomes, {}, {}
        self.net = Internet(ORIGINS + INWARD).dns("svc.example", "10.0.0.9").fail(DEAD, ConnectError("dead"))
        self.answered = defaultdict(list)  # by session

    @initialize(allow=st.sampled_from(list(ALLOWLISTS)), ttl=st.sampled_from([0, 0, 1000]))
    def open_sessions(self, allow, ttl):
        self.allow, self.ttl = allow, ttl
        shared = {"network": self.net, "resolve_ttl": ttl, "max_redirects": 3, "secrets": {"key": CALL_SECRET}}
        shared |= {"isolate": False, "reuse_for": 0}  # test_reach.py has the histories in which connections are reused
        shared["credentials"] = {"api.example": {"X-Host-Key": HOST_SECRET}}
        kinds = {"public": {"policy": Policy(allow, deny_networks=[DENIED])}, "bound": {"endpoint": ENDPOINT}}
        for name, own in kinds.items():
            options = shared | own
            self.sessions[name] = Blocking(AsyncSession(**options), self.loop) if self.loop else Session(**options)

    @rule(host=st.sampled_from(NAMES), successive=st.lists(answers, min_size=1, max_size=3))
    def change_dns(self, host, successive):
        self.net.dns(host, *successive)

    @rule(
        url=st.builds(str.__add__, origins, paths),
        method=st.sampled_from(["GET", "GET", "POST", "PUT", "HEAD"]),
        credential=st.sampled_from([None, None, "X-Key", "Cookie", "userinfo"]),
        how=st.sampled_from(["whole", "stream", "abandon", "web.fetch"]),
        script=st.lists(moves, min_size=1, max_size=5),
    )
    def call_in_public(self, url, method, credential, how, script):
        self.call("public", url, method, credential, how, script)

    @rule(origin=st.just(ENDPOINT) | origins, script=st.lists(moves, min_size=1, max_size=3))
    def call_the_endpoint(self, origin, script):
        self.call("bound", f"{origin}/", "GET", None, "whole", script)

    def call(self, name, url, method, credential, how, script):
        web, last = self.sessions[name], Move(**vars(script[-1]) | {"redirect": None})
        seen = self.net.seen = Seen([*script[:-1], last])
        before, delivered, error = len(web.egress), None, None
        try:
            delivered = perform(web, url, method, credential, how)
        except Error as caught:
            error = caught
        self.outcomes.add(error.reason if error else "ok")

        for addresses, answers_given in seen.dialled:
            assert any(set(addresses) <= vetted for vetted in self.vetted(name, None, answers_given))
        for request, connection, answers_given in seen.requests:
            self.check_route(name, request, connection, answers_given)
            self.check_secrets(origin_of(url), request)
        self.answered[name] += seen.answers

        sent = [(request.method, origin_of(request.url), request.address) for request, _, _ in seen.requests]
        assert [(hop.method, origin_of(hop.origin), hop.address) for hop in web.egress[before:]] == sent
        assert len(sent) <= 4 + seen.faults
        assert "secret-value" not in repr([web.egress[before:], error and error.to_dict()])
        if delivered is not None:
            assert delivered == (seen.last_body, f"sha256:{hashlib.sha256(seen.last_body).hexdigest()}")
        if error is not None and not isinstance(error, Refused):  # nothing fails without a cause
            assert seen.faults or DEAD in seen.dialled[-1][0]
        if isinstance(error, Refused) and not sent and name == "public" and url.startswith(tuple(ORIGINS[:8])):
            # Nothing is refused without one: a secret with no binding, the allowlist, or this call's own answer.
            is_unbound = how == "web.fetch" and credential and self.allow in (None, ("*:*",))
            assert is_unbound or not ALLOWLISTS[self.allow](*origin_of(url)[1:]) or not is_admitted(seen.answers[-1][1])

    def vetted(self, name, host, answers_given):
        """The sets of addresses that a hop may use, for this host or for any."""
        given = self.net.seen.answers[:answers_given]
        usable = self.answered[name] + given if self.ttl else given[-1:]
        if name == "bound":
            return [set(map(as_dialled, answer)) for asked, answer in usable if asked == "svc.example"]
        return [
            set(map(as_dialled, answer))
            for asked, answer in [*usable, ("93.184.215.14", ["93.184.215.14"])]
            if host in (asked, None) and is_admitted(answer)
        ]

    def check_route(self, name, request, connection, answers_given):
        scheme, host, port = origin = origin_of(request.url)
        assert any(connection.address in vetted for vetted in self.vetted(name, host, answers_given))
        assert (connection.port, connection.server_name) == (port, host if scheme == "https" else None)
        assert self.owners.setdefault(connection, (name, origin)) == (name, origin)
        assert origin == origin_of(ENDPOINT) if name == "bound" else ALLOWLISTS[self.allow](host, port)

    def check_secrets(self, first, request):
        scheme, host, _ = origin = origin_of(request.url)
        text = repr([request.url, request.headers.pairs])
        at_home = origin == first or (first, origin) == (("http", host, 80), ("https", host, 443))
        assert (HOST_SECRET in text) == (origin == ("https", "api.example", 443))
        assert at_home or not (CALL_SECRET in text or BASIC in text)
        assert at_home or not request.body or self.allow not in (None, ("*:*",))
        for pair in request.headers.get("cookie", "").split("; "):
            if "crumb" in pair:
                setter, attributes = self.net.seen.cookies[pair.partition("=")[2]]  # set in this very call
                assert origin_of(setter.url)[1] == host and (scheme == "https" or "Secure" not in attributes)
                assert "Path=/a" not in attributes or urlsplit(request.url).path.startswith("/a")

    @invariant()
    def every_stream_is_closed_or_pooled(self):
        pooled = sum(len(web._runtime.clients.main._pool._idle) for web in self.sessions.values())
        assert sum(not connection.closed for connection in self.net.connections) == pooled

    def teardown(self):
        for web in self.sessions.values():
            web.close()
        assert all(connection.closed for connection in self.net.connections)


def perform(web, url, method, credential, how):
    """The body delivered and its reported digest, or None if there is none."""
    if how == "web.fetch":
        result = web.run(
            "web.fetch", {"url": url, "extract": False} | ({"credential_ref": "key"} if credential else {})
        )
        if problem := result.refusal or result.error:
            raise (Refused if result.refusal else Error)(problem["message"], **problem["detail"])
        retrieved = result.output["retrieved"]
        body = b64decode(retrieved["body_base64"])
        assert retrieved["body_sha256"] == f"sha256:{hashlib.sha256(body).hexdigest()}"
        return None if "content-encoding" in retrieved["headers"] else (body, retrieved["body_sha256"])
    options = {"data": BODY if method in ("POST", "PUT") else None, "timeout": 5}
    if credential == "userinfo":
        url = url.replace("//", f"//user:{CALL_SECRET}@")
    elif credential:
        options["headers"] = {credential: f"key={CALL_SECRET}"}
    if how == "whole":
        response = web.request(method, url, **options)
        return response.content, response.sha256
    with web.stream(method, url, **options) as response:
        return (response.read(), response.sha256) if how == "stream" else None


@pytest.mark.parametrize("round_", range(5 if LONG else 1))
@pytest.mark.parametrize("flavour", ["blocking", "asyncio"])
def test_histories(flavour, round_):
    with asyncio.Runner() as runner:
        loop = runner.get_loop() if flavour == "asyncio" else None
        shape = settings(max_examples=2000 if LONG else 100, stateful_step_count=12)
        outcomes = set()
        run_state_machine_as_test(lambda: Simulation(loop, outcomes), settings=shape)
    # A simulation in which nothing happens would find nothing.
    assert outcomes >= {"ok", "private_or_internal_address", "cross_origin_credentialed_redirect", "truncated"}
    print(sorted(outcomes))

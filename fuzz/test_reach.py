"""Random histories of a company's session: internal hosts, a policy for each call, reuse, and time that passes.

The model here shares no code with the guard.
"""

import asyncio
from ipaddress import ip_address, ip_network
from unittest.mock import patch

import httpx
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from fuzz.internet import Internet, Move, Seen, is_public, origin_of
from fuzz.strategies import LONG
from pinned_http import Error, Policy
from pinned_providers import AsyncSession, Session
from pinned_providers.integrations.httpx import PinnedTransport
from tests.support.both import Blocking

INTERNAL = {
    "wiki.example": ["10.20.0.0/16", "100.64.0.0/10"],
    "*.lab.example:*": ["fd00::/8"],
    "db.internal:8080": ["127.0.0.1"],
}
NAMES = ["a.example", "wiki.example", "x.lab.example", "db.internal"]
ORIGINS = (
    [f"https://{name}" for name in NAMES[:3]] * 3 + [f"http://{name}:8080" for name in NAMES] + ["http://10.20.0.1"]
)
USUAL = dict(zip(NAMES, ["93.184.215.14", "10.20.0.1", "fd00::1", "127.0.0.1"], strict=True))
OTHERS = ["8.8.8.8", "10.21.0.1", "100.100.100.200", "fd00:ec2::254", "::ffff:10.20.0.1", "169.254.169.254"]
# Each policy that a call may bring, and the hosts and addresses that it lets through.
POLICIES = {
    None: lambda host, address: True,
    Policy(deny_networks=["10.20.0.0/24", "93.184.215.14"]): lambda host, address: (
        address not in ("10.20.0.1", "93.184.215.14")
    ),
    Policy(["a.example", "*.lab.example:*"]): lambda host, address: host in ("a.example", "x.lab.example"),
}
moves = st.builds(
    Move,
    redirect=st.tuples(st.sampled_from([302, 307]), st.sampled_from([*ORIGINS, "/on", "/on"])),
    afterwards=st.sampled_from(["wait", "wait", "wait", "close"]),
)


def is_named(host, port, address):
    ip = ip_address(address)
    if address in ("100.100.100.200", "fd00:ec2::254"):
        return False
    return {
        "wiki.example": port == 443 and (ip in ip_network("10.20.0.0/16") or ip in ip_network("100.64.0.0/10")),
        "x.lab.example": ip in ip_network("fd00::/8"),
        "db.internal": (port, address) == (8080, "127.0.0.1"),
    }.get(host, False)


class Company(RuleBasedStateMachine):
    def __init__(self, loop, outcomes):
        super().__init__()
        self.outcomes, self.now, self.net, self.last_vetted = outcomes, 0, Internet(ORIGINS), {}
        for name, address in USUAL.items():
            self.net.dns(name, address)
        self.clock = patch("pinned_http.client.engine.monotonic", lambda: self.now)
        self.clock.start()
        options = {"network": self.net, "internal": INTERNAL, "isolate": False}
        self.web = Blocking(AsyncSession(**options), loop) if loop else Session(**options)
        self.adapted = httpx.Client(transport=PinnedTransport(**options), follow_redirects=True)

    @rule(
        host=st.sampled_from(NAMES),
        answer=st.lists(st.sampled_from([*USUAL.values(), *OTHERS]), min_size=1, max_size=2),
    )
    def change_dns(self, host, answer):
        self.net.dns(host, answer)

    @rule(seconds=st.sampled_from([1, 30, 59, 60]))
    def let_time_pass(self, seconds):
        self.now += seconds

    @rule(
        url=st.sampled_from(ORIGINS), how=st.sampled_from(["get", "get", "web.fetch", "adapter"]),
        policy=st.sampled_from([None, *POLICIES]), script=st.lists(moves, max_size=3),
    )  # fmt: skip
    def call(self, url, how, policy, script):
        seen, policy = Seen(list(script)), None if how == "adapter" else policy
        self.net.seen = seen
        try:
            if how == "web.fetch":
                self.web.run(how, {"url": url}, policy=policy)
            else:
                self.adapted.get(url) if how == "adapter" else self.web.get(url, policy=policy)
        except Error as error:
            self.outcomes.add(error.reason)

        counts = [given for _, given in seen.dialled]
        assert 0 not in counts and len(set(counts)) == len(counts), "a new connection follows a look-up of its own"
        been_public, noted = False, 0
        for request, connection, answers_given in seen.requests:
            (_, host, port), address, key = (
                origin_of(request.url),
                connection.address,
                (how == "adapter", origin_of(request.url)),
            )
            for asked, answer in seen.answers[noted:answers_given]:
                if asked == host and all(is_public(each) or is_named(host, port, each) for each in answer):
                    self.last_vetted |= {(key, each): self.now for each in answer}
            self.outcomes.add("reused" if noted == answers_given else "looked up")
            noted = answers_given
            assert self.now - self.last_vetted[key, address] < 60 and POLICIES[policy](host, address)
            if not is_public(address):
                self.outcomes.add("inside")
                assert is_named(host, port, address) and not been_public and how != "web.fetch"
            been_public |= is_public(address)

    def teardown(self):
        self.clock.stop()
        self.web.close()
        self.adapted.close()
        assert all(connection.closed for connection in self.net.connections)


@pytest.mark.parametrize("flavour", ["blocking", "asyncio"])
def test_histories(flavour):
    with asyncio.Runner() as runner:
        loop, outcomes = runner.get_loop() if flavour == "asyncio" else None, set()
        shape = settings(max_examples=5000 if LONG else 100, stateful_step_count=16)
        run_state_machine_as_test(lambda: Company(loop, outcomes), settings=shape)
    assert outcomes >= {"inside", "reused", "redirect_to_internal", "address_denied", "private_or_internal_address"}

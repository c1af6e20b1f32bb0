import pytest

from pinned_http import Policy
from pinned_providers.testing import CLOSE, reply
from tests.support.helpers import raises

A, FIRST = "https://a.example/", "93.184.215.14"


@pytest.fixture
def clock(monkeypatch):
    now = [0]
    monkeypatch.setattr("pinned_http.client.engine.monotonic", lambda: now[0])
    return now


@pytest.mark.parametrize("options", [{}, {"resolve_ttl": 0}, {"resolve_ttl": 5}])
def test_use_does_not_extend_the_bound_and_then_the_new_answer_decides(client, net, clock, options):
    http = client(network=net.serve(A, reply()).dns("a.example", FIRST, "10.0.0.1"), **options)
    for clock[0] in (0, 30, 59.9):
        assert http.request("GET", A).hop.address == FIRST and len(net.lookups) == 1
    clock[0] = 60
    with raises("private_or_internal_address"):
        http.request("GET", A)


def test_a_new_connection_always_follows_a_look_up(client, net):
    answers = iter([reply(), CLOSE])
    http = client(network=net.serve(A, lambda _: next(answers)).dns("a.example", FIRST, "10.0.0.1"))
    http.request("GET", A)
    with raises("private_or_internal_address"):
        http.request("GET", A)
    assert len(net.connections) == 1


@pytest.mark.parametrize(
    ("policy", "reason"), [(Policy(deny_networks=[FIRST]), "address_denied"), (Policy([]), "host_not_allowed")]
)
def test_a_calls_policy_applies_to_an_open_connection(client, net, policy, reason):
    http = client(network=net.serve(A, reply()))
    http.request("GET", A)
    with raises(reason):
        http.request("GET", A, policy=policy)
    assert http.request("GET", A).hop.reused

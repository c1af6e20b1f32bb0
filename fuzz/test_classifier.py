import socket
from ipaddress import IPv4Address, IPv6Address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzz.oracle import class_of_v4, class_of_v6, dotted
from fuzz.strategies import LONG, embeddings, v4_spellings, v4s, v6_spellings, v6s
from pinned_http import URL, Client, Policy, Refused, classify
from pinned_providers.testing import FakeNetwork

blocked_v4s = v4s.filter(lambda number: class_of_v4(dotted(number)))


@pytest.mark.parametrize("round_", range(20 if LONG else 1))
@settings(max_examples=50_000 if LONG else 2000)
@given(v4s, v6s)
def test_against_the_oracle(round_, v4, v6):
    assert classify(dotted(v4)) == class_of_v4(dotted(v4))
    assert classify(IPv6Address(v6).exploded) == class_of_v6(v6)


@pytest.mark.parametrize("quarter", range(4))
def test_both_ends_of_every_block(quarter):
    """Every /24 in the long profile; otherwise every /14."""
    size = 1 << (8 if LONG else 18)
    for first in range(quarter << 30, quarter + 1 << 30, size):
        for number in (first, first + size - 1):
            assert classify(IPv4Address(number)) == class_of_v4(dotted(number)), dotted(number)


def refusal(host, answer=(), **options):
    net = FakeNetwork().dns("a.example", list(answer))
    with Client(network=net, **options) as client, pytest.raises(Refused) as caught:
        client.request("GET", f"http://{host}/")
    assert not net.connections
    return caught.value.reason


@given(blocked_v4s.flatmap(v4_spellings), st.sampled_from(["plain", "dot", "escaped", "wide", "behind userinfo"]))
def test_every_spelling_of_a_blocked_address_is_refused(text, disguise):
    host = {
        "plain": text,
        "dot": text + ".",
        "escaped": "".join(f"%{ord(char):02x}" for char in text),
        "wide": "".join(chr(ord(char) + 0xFEE0) for char in text),
        "behind userinfo": f"a.example:80@{text}\\@a.example",
    }[disguise]
    assert refusal(host) == "private_or_internal_address"


@given(blocked_v4s, st.integers(0, 0xFFFFFFFF), st.data())
def test_every_embedding_of_a_blocked_address_is_refused(v4, noise, data):
    text = data.draw(st.sampled_from(embeddings(v4, noise)).flatmap(v6_spellings))
    answer = data.draw(st.permutations([text, "93.184.215.14", "2600::1"]))
    assert refusal(f"[{text}]") == refusal("a.example", answer) == "private_or_internal_address"


@given(v4s, st.integers(0, 32))
def test_a_denied_network_covers_every_embedding(v4, length):
    policy = Policy(deny_networks=[f"{dotted(v4)}/{length}"])
    for number in embeddings(v4):
        assert refusal(f"[{IPv6Address(number)}]", policy=policy) in ("address_denied", "private_or_internal_address")


@given(v4s.flatmap(v4_spellings) | st.text("0123456789xXaf.", min_size=1, max_size=14))
def test_literals_agree_with_inet_aton(text):
    """What the C library would take for an address is never left to the resolver as a name."""
    try:
        expected = socket.inet_ntoa(socket.inet_aton(text))
    except OSError:
        return
    assert URL.parse(f"http://{text}/").host == expected

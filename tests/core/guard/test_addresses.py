import csv
import re
from ipaddress import ip_address, ip_network

import pytest

from pinned_http import Refused, classify
from tests.support.helpers import DATA, corpus, raises

ROWS = list(csv.DictReader((DATA / "addresses.tsv").read_text().splitlines(), delimiter="\t"))


def test_every_labelled_address_gets_its_class():
    assert len(ROWS) == 281
    assert {row["address"]: classify(row["address"]) or "public" for row in ROWS} == {
        row["address"]: row["class"] for row in ROWS
    }


@pytest.mark.parametrize("version", [4, 6])
def test_what_iana_marks_not_globally_reachable_is_blocked(version):
    with corpus(f"iana/iana-ipv{version}-special-registry-1.csv").open() as file:
        blocks = {
            ip_network(text): row["Globally Reachable"]
            for row in csv.DictReader(file)
            for text in re.findall(r"[0-9a-f:.]+/\d+", row["Address Block"])
        }
    checked = 0
    for block, reachable in blocks.items():
        for ip in (block[0], block[block.num_addresses // 2], block[-1]):
            narrowest = max((other for other in blocks if ip in other), key=lambda other: other.prefixlen)
            if reachable.startswith("False") and narrowest == block and not getattr(ip, "ipv4_mapped", None):
                assert classify(str(ip)), ip
                checked += 1
    assert checked > 20


def test_address_objects_are_taken():
    assert classify(ip_address("10.0.0.9")) == "private"


@pytest.mark.parametrize("text", ["", "example.com", "1.2.3.4.5", "1.2.3.4.0", ".1.2.3.4", "::g"])
def test_what_is_no_address_is_never_called_public(text):
    with raises("invalid_address", Refused):
        classify(text)


def test_a_mapped_public_address_is_dialled_as_ipv4(client, net):
    net.dns("a.example", ["::ffff:93.184.215.14", "93.184.215.14", "64:ff9b::808:808"])
    assert client().check("https://a.example") == ("93.184.215.14", "64:ff9b::808:808")


@pytest.mark.parametrize("answer", [["example.org"], []])
def test_an_answer_that_is_not_addresses_is_an_error(client, net, answer):
    with raises("resolve_failed"):
        client(network=net.dns("a.example", answer)).check("https://a.example")

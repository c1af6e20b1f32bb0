import pytest

from pinned_http import Client, ConfigError, ConnectError, Policy, Refused, TlsError
from pinned_providers.testing import reply
from tests.support.helpers import raises, redirect

INTERNAL = {
    "wiki.corp.example": ["10.20.0.0/16"], "*.lab.example:*": ["100.64.0.0/10", "fd00::/8", "192.0.0.0/24"],
    "db.internal:8080": "10.1.0.0/24", "localhost:8080": ["127.0.0.0/8", "::1"], "*:*": ["192.168.1.0/24"],
}  # fmt: skip
BLOCKED, WIKI, PUBLIC = "private_or_internal_address", "https://wiki.corp.example/", "https://a.example/"


@pytest.mark.parametrize(
    ("url", "answer", "outcome"),
    [
        (WIKI, ["10.20.3.4"], "ok"), (WIKI, ["10.21.0.1"], BLOCKED), (WIKI, ["10.20.3.4", "10.21.0.1"], BLOCKED),
        (WIKI, ["93.184.215.14"], "ok"), ("https://wiki.corp.example:8443/", ["10.20.3.4"], BLOCKED),
        (PUBLIC, ["10.20.3.4"], BLOCKED), (PUBLIC, ["192.168.1.7"], "ok"), ("http://192.168.1.7:81/", [], "ok"),
        (WIKI, ["::ffff:10.20.3.4"], BLOCKED), (WIKI, ["64:ff9b::a14:304"], BLOCKED),
        ("http://a.lab.example:81/", ["100.100.100.199", "fd00::1"], "ok"), ("http://lab.example/", ["100.64.0.1"], BLOCKED),
        ("http://a.lab.example/", ["100.100.100.200"], BLOCKED), ("http://a.lab.example/", ["fd00:ec2::254"], BLOCKED),
        ("http://a.lab.example/", ["192.0.0.192"], BLOCKED), ("http://a.lab.example/", ["fd00::5efe:a00:1"], BLOCKED),
        ("http://a.lab.example:25/", ["100.64.0.1"], "bad_port"),
        ("http://db.internal:8080/", ["10.1.0.5"], "ok"), ("http://db.internal/", ["10.1.0.5"], BLOCKED),
        ("http://db.internal:8080/", ["93.184.215.14"], BLOCKED), ("http://other.internal/", ["192.168.1.7"], BLOCKED),
        ("http://localhost:8080/", ["127.0.0.1", "::1"], "ok"), ("http://localhost:8081/", ["127.0.0.1"], BLOCKED),
        ("http://127.0.0.1:8080/", [], BLOCKED),
    ],
)  # fmt: skip
def test_both_the_host_and_its_address_must_match(client, net, url, answer, outcome):
    net.dns(url.split("/")[2].partition(":")[0], answer)
    try:
        assert client(internal=INTERNAL).check(url) and outcome == "ok"
    except Refused as refusal:
        assert refusal.reason == outcome


@pytest.mark.parametrize(
    ("pattern", "network", "says"),
    [
        *(("a.example", net, "never") for net in "169.254.169.254 169.254.0.0/16 fe80::/10 0.0.0.0/8 224.0.0.0/4".split()),
        *(("a.example", net, "never") for net in "168.63.129.16 100.100.100.200/32 fd00:ec2::254 ::ffff:10.0.0.0/104".split()),
        *(("a.example", net, "never") for net in "64:ff9b:1::/48 2002:a00::/24 ::".split()),
        *(("a.example", net, "spans public") for net in "0.0.0.0/0 10.0.0.0/7 8.8.8.8 172.0.0.0/8 2000::/3".split()),
        ("a.example", "::/0", "never|public"), ("a.example", "10.0.0.5/8", "host bits"), ("a.example", [], "give"),
        *((pattern, "127.0.0.1", "exact host and port") for pattern in ("localhost", "localhost:*", "*:8080", "*.a.example:80")),
        ("169.254.169.254", "10.0.0.0/8", "never"), ("http://a.example", "10.0.0.0/8", "not a host pattern"),
    ],
)  # fmt: skip
def test_what_cannot_be_named(pattern, network, says):
    with pytest.raises(ConfigError, match=says):
        Client(internal={pattern: network})


@pytest.fixture
def company(net):
    return (
        net.serve(WIKI + "*", reply("<p>inside"))
        .dns("wiki.corp.example", "10.20.3.4")
        .serve(PUBLIC + "in", redirect(WIKI))
    )


@pytest.mark.parametrize(
    ("policy", "reason"),
    [
        (Policy(deny_networks=["10.20.3.0/24"]), "address_denied"), (Policy(deny_hosts=["*.corp.example"]), "host_denied"),
        (Policy(["a.example"]), "host_not_allowed"),
    ],
)  # fmt: skip
def test_a_policy_still_narrows_even_for_one_call_on_a_warm_connection(session, company, policy, reason):
    with raises(reason):
        session(internal=INTERNAL, policy=policy).get(WIKI)
    web = session(internal=INTERNAL, resolve_ttl=60)
    assert web.get(WIKI).hop.internal
    with raises(reason):
        web.get(WIKI, policy=policy)
    assert web.get(WIKI).hop.reused


def test_a_calls_policy_never_widens(session, company):
    with raises("host_not_allowed"):
        session(policy=Policy(["b.example"])).get(PUBLIC, policy=Policy(["a.example"]))


@pytest.mark.parametrize("start", [PUBLIC + "in", WIKI + "out", PUBLIC + "stub"])
def test_a_chain_that_has_been_public_never_goes_inside(session, company, start):
    company.serve(WIKI + "out", redirect(PUBLIC + "in")).serve(WIKI + "on", redirect("/"))
    company.serve(PUBLIC + "stub", reply(f"<meta http-equiv=refresh content='0; url={WIKI}'>"))
    web = session(internal=INTERNAL)
    with raises("redirect_to_internal"):
        web.read(start)
    assert [item.error.reason for item in web.read_many([start])] == ["redirect_to_internal"]
    assert WIKI not in [sent.url for sent in company.requests] and web.read(WIKI + "on").markdown == "inside"


def test_web_fetch_ignores_internal(session, company):
    web = session(internal=INTERNAL)
    assert web.run("read_page", {"url": WIKI}).trace["hops"][0]["internal"] is True
    for url in (WIKI, "http://db.internal:8080/"):
        assert web.run("web.fetch", {"url": url}).refusal["detail"]["reason"] == BLOCKED


def test_https_only(session, net):
    net.serve(PUBLIC, redirect("http://a.example/"))
    for web, policy in ((session(policy=Policy(https_only=True)), None), (session(), Policy(https_only=True))):
        with raises("https_required"):
            web.get(PUBLIC, policy=policy)
    assert {sent.url for sent in net.requests} == {PUBLIC}


@pytest.mark.parametrize(
    ("char", "name"), [("\u200b", "U+200B ZERO WIDTH SPACE"), ("\ufeff", "U+FEFF"), ("\xa0", "U+00A0")]
)
def test_an_invisible_character_is_named(client, char, name):
    with raises("invalid_url") as caught:
        client().check(char + PUBLIC)
    assert name in caught.value.message


@pytest.mark.parametrize("host", ["wiki.corp.example", "wiki.corp.example."])
def test_a_name_that_internal_spells_out_is_vetted_even_under_proxy_by_name(client, net, host):
    options = {"proxy": "http://10.9.9.9:3128", "proxy_by_name": True, "policy": Policy(["*.corp.example"])}
    web = client(network=net.dns(host, "10.21.0.1"), internal=INTERNAL, **options)
    with raises(BLOCKED):
        web.check(f"https://{host}/")
    assert web.check("https://other.corp.example/") == ("other.corp.example",)


@pytest.mark.parametrize(
    ("first", "error", "goes_inside"),
    [
        (["93.184.215.14"], ConnectError("refused"), False),
        (["10.0.0.2", "93.184.215.14"], TlsError("closed", retryable=True), False),
        (
            ["10.0.0.2", "93.184.215.14"],
            ConnectError("refused"),
            True,
        ),  # an internal host that also has a public address
        (["10.0.0.2"], TlsError("closed", retryable=True), True),
    ],
)
def test_a_public_server_cannot_lead_inside_by_failing(client, net, monkeypatch, first, error, goes_inside):
    monkeypatch.setattr("pinned_http.client.engine.pause_before", lambda *_: 0)
    net.dns("a.example", first, "10.0.0.1").serve("https://a.example/", reply()).fail("10.0.0.2", error)
    http = client(network=net.fail("93.184.215.14", error), internal={"a.example": "10.0.0.0/8"}, retries=1)
    if goes_inside:
        assert http.request("GET", "https://a.example/").hop.internal
    else:
        with raises("redirect_to_internal"):
            http.request("GET", "https://a.example/")

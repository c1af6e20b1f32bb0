import json
import pickle

import pytest

from pinned_http import URL, Refused
from tests.support.helpers import corpus, raises

BASE = "https://u:p@a.example/one/two?q#f"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" HTTP://Example.COM:80 \n", "http://example.com/"),
        ("https://a.example:0443/x", "https://a.example/x"),
        ("https://a.example:/", "https://a.example/"),
        ("https://a.example:65535", "https://a.example:65535/"),
        ("https://a.example:00000000000000000", "https://a.example:0/"),
        ("https:\\\\a.example\\b", "https://a.example/b"),
        ("https:a.example", "https://a.example/"),
        ("https://good.example\\@evil.example/", "https://good.example/@evil.example/"),
        ("https://a@b@c.example/", "https://c.example/"),
        ("https://a.exa\tmple/b\nc", "https://a.example/bc"),
        ("https://a.example/a/./b/../%2E%2e/c/.", "https://a.example/c/"),
        ("https://a.example/a/b/%2e%2E", "https://a.example/a/"),
        ("https://a.example/../..//x/..y", "https://a.example//x/..y"),
        (
            "https://a.example/café {x}?é 'y'?#é `#",
            "https://a.example/caf%C3%A9%20%7Bx%7D?%C3%A9%20%27y%27?#%C3%A9%20%60#",
        ),
        ("https://a.example/\ud800", "https://a.example/%EF%BF%BD"),
        ("https://a.example?#", "https://a.example/?#"),
        ("https://faß.example", "https://xn--fa-hia.example/"),
        ("https://ｅxample。com", "https://example.com/"),
        ("https://%65xample.com", "https://example.com/"),
        ("https://r3---sn-a.a_b.example.", "https://r3---sn-a.a_b.example./"),
        ("http://127.1", "http://127.0.0.1/"),
        ("http://2130706433", "http://127.0.0.1/"),
        ("http://0x7F.1.", "http://127.0.0.1/"),
        ("http://0177.0.0x.01", "http://127.0.0.1/"),
        ("http://0x10.020.16.0X1a", "http://16.16.16.26/"),
        ("http://1.2.3.4.", "http://1.2.3.4/"),
        ("\x00\x1f https://X.example/ \x01", "https://x.example/"),
        ("https://a.example/\xa0", "https://a.example/%C2%A0"),
        ("https://a.example:000000443", "https://a.example/"),
        ("https://a_b.é.example", "https://a_b.xn--9ca.example/"),
        ("https://1a.é.example", "https://1a.xn--9ca.example/"),
        ("https://א.example.", "https://xn--4db.example./"),
        ("https://xn--n3h.example", "https://xn--n3h.example/"),
        ("http://255.255.65535", "http://255.255.255.255/"),
        ("http://①②⑦.0.0.1", "http://127.0.0.1/"),
        ("http://[0:0:0:0:0:FFFF:127.0.0.1]:81", "http://[::ffff:7f00:1]:81/"),
    ],
)
def test_read_as_a_browser_reads_it(text, expected):
    assert str(URL.parse(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "https://u:p@a.example/one/two?q"),
        ("#g", "https://u:p@a.example/one/two?q#g"),
        ("?r", "https://u:p@a.example/one/two?r"),
        ("three?r#g", "https://u:p@a.example/one/three?r#g"),
        ("https:three", "https://u:p@a.example/one/three"),
        ("http:three", "http://three/"),
        ("/three", "https://u:p@a.example/three"),
        ("//b.example", "https://b.example/"),
        ("//x y:p:@@b.example", "https://x%20y:p%3A%40@b.example/"),
        ("//user@b.example", "https://user@b.example/"),
    ],
)
def test_relative(text, expected):
    assert URL.parse(text, BASE).href == expected


@pytest.mark.parametrize(
    "text",
    [
        *("example.com", "", "https://", "https://a b/", "https://a.example:65536", "https://a.example:1x"),
        *("https://a.example:100000", "https://a.example:1000080", "http://[::1", "http://[::1%25eth0]", "http://::1"),
        *("http://1.2.3.256", "http://256.1", "http://1.2.3.4.5", "http://09.1", "http://a.1", "http://4294967296"),
        *("http://a%00b", "http://a%ffb", "http://\u00ad", "http://a／b.example", "http://a\u200db.example"),
        pytest.param("https://a.example/" + "x" * 65536, id="long"),
        pytest.param("https://a.example/" + "é" * 20000, id="long once encoded"),
        pytest.param("http://" + "9" * 5000, id="long number"),
        b"https://a.example",
    ],
)
def test_invalid(text):
    with raises("invalid_url", Refused):
        URL.parse(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"https://a.example", "not bytes"),
        ("a.example", "does not start with http"),
        ("https://a.example:x", "port"),
        ("http://[::g]", "valid IPv6 address"),
        ("http://1.2.3.4.0", "valid IPv4 address"),
        # Beside a right-to-left label, no label may start with a digit.
        *((f"https://1a.{label}.example", "international name") for label in ("א", "ا", "xn--4db.é")),
    ],
)
def test_the_cause_is_named(text, cause):
    with pytest.raises(Refused, match=cause):
        URL.parse(text)


def test_the_length_limit_is_exact_and_covers_a_base():
    longest = "https://a.example/".ljust(65536, "x")
    assert str(URL.parse(longest)) == longest
    with raises("invalid_url"):
        URL.parse("?", longest)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("file:///etc/passwd", "file:"),
        ("ftp://me@a.example", "ftp:"),
        ("javascript:alert(1)", "javascript:"),
        ("x" * 40 + "://a.example", "this scheme"),
        ("token:hunter2@a.example", "this scheme"),
    ],
)
def test_other_schemes(text, named):
    with raises("unsupported_scheme") as caught:
        URL.parse(text)
    assert caught.value.message.endswith(f"not {named}")


@pytest.mark.parametrize("userinfo", ["me:hunter2", "me", ":hunter2"])
def test_userinfo_is_removed_whole(userinfo):
    url = URL.parse(f"https://{userinfo}@a.example/")
    assert (url.without_userinfo().username, url.without_userinfo().password) == ("", "")
    assert repr(url) == "URL('https://a.example/')"


def test_parts_and_hidden_userinfo():
    url = URL.parse("https://me:hunter2@A.example.:8443/p?q#f")
    assert (url.scheme, url.host, url.port, url.target) == ("https", "a.example.", 8443, "/p?q")
    assert (url.origin, url.name) == ("https://a.example.:8443", "a.example")
    assert "hunter2" not in f"{url} {url!r} {url.without_userinfo().href}"
    assert pickle.loads(pickle.dumps(url)).href == url.href


def wpt_cases():
    for case in json.loads(corpus("wpt/urltestdata.json").read_text()):
        if isinstance(case, dict):
            try:
                yield case, URL.parse(case["input"], case["base"] if str(case["base"]).startswith("http") else None)
            except Refused:
                yield case, None


def test_web_platform_cases():
    valid, differing, must_fail = 0, [], 0
    for case, url in wpt_cases():
        if case.get("failure") or case["protocol"] not in ("http:", "https:"):
            assert url is None, case
            must_fail += bool(case.get("failure"))
            continue
        valid += 1
        assert url is None or url.authority == case["host"], case
        if url is None or url.href != case["href"]:
            differing.append((case["input"], url and url.href, case["href"]))
    print(f"{must_fail} must-fail cases refused; {valid - len(differing)} of {valid} match; the rest: {differing}")
    assert len(differing) <= 0.02 * valid


def test_web_platform_names_are_never_given_another_host():
    matched = 0
    for case in json.loads(corpus("wpt/toascii.json").read_text()):
        if isinstance(case, dict):
            try:
                host = URL.parse(f"https://{case['input']}/x").host
            except Refused:
                continue
            assert host == case["output"] or (case["input"].isascii() and host == case["input"].lower()), case
            matched += 1
    assert matched > 20

import json
from pathlib import Path

import pytest

from pinned_providers import Session
from pinned_providers.testing import FakeNetwork, reply
from tests.support.helpers import typed

A = "https://a.example"
MOST_REQUESTS = 16  # the start, two search indexes, a table of contents, seven lists and five pages
MANUAL = Path("/usr/share/doc/python3.11/html")


@pytest.fixture
def find(session, net):
    maps = "".join(
        f"<url><loc>{A}{path}</loc></url>" for path in ("/docs/rateLimits", "/blog/rate-limits", "/docs/keys")
    )
    net.serve(A + "/*", reply(status=404)).serve(A + "/map", typed("text/xml", f"<urlset>{maps}</urlset>"))
    net.serve(A + "/robots.txt", typed("text/plain", f"User-agent: *\nDisallow: /docs/keys\nSitemap: {A}/map"))
    net.serve(
        A + "/docs/llms.txt", typed("text/plain", "- [Keys](keys.md): how to rotate a secret\n- [潮だまり](x.md)")
    )
    net.serve(
        A + "/docs/", reply("<h1>Docs</h1><nav><a href=hooks>Webhooks</a> <a href=//b.example/>Webhooks</a></nav>")
    )
    net.serve(A + "/docs/hooks", reply("<h1>Webhooks</h1><h2 id=again>Retrying a webhook</h2><p>It is sent again."))
    web = session()
    return lambda words: web.run("find_pages", {"url": A + "/docs/", "words": words})


@pytest.mark.parametrize(
    ("words", "paths"),
    [
        ("rate limits", ["/docs/rateLimits", "/blog/rate-limits"]),
        ("How do I rotate secrets?", ["/docs/keys.md"]),
        ("keys", ["/docs/keys"]),
        ("webhook retry", ["/docs/hooks#again"]),
        ("潮だまりの生き物", ["/docs/x.md"]),
        ("zebra", []),
    ],
)
def test_it_ranks_by_lists_links_and_headings(find, net, words, paths):
    assert [page["url"].removeprefix(A) for page in find(words).output["pages"]] == paths
    assert len([sent for sent in net.requests if ".css" not in sent.url]) <= MOST_REQUESTS and not any(
        "/keys" in sent.url or "b.example" in sent.url for sent in net.requests
    )


def test_asking_again_fetches_nothing(find, net):
    find("webhooks")
    asked = len(net.requests)
    assert find("retry webhooks").output["pages"] and len(net.requests) == asked


def test_a_list_that_fails_is_named_and_stops_nothing(find, net):
    output = net.serve(A + "/map", reply(status=503)) and find("webhooks").output
    assert output["pages"] and [warning for warning in output["warnings"] if "/map" in warning and "503" in warning]


def test_no_words_are_refused(find, net):
    assert find(" ? ").refusal["detail"]["reason"] == "invalid_input" and not net.requests


def test_from_the_front_page_of_pythons_manual_to_a_paragraph_in_two_calls():
    if not MANUAL.exists():
        pytest.skip("needs Debian's python3.11-doc")

    def answer(sent):
        path = MANUAL / (sent.url.removeprefix(A + "/") or "index.html")
        return reply(path.read_text()) if path.is_file() else reply(status=404)

    with Session(network=(net := FakeNetwork().serve(A + "/*", answer)), timeout=300) as web:
        for words, says in (
            ("str removeprefix", "If the string starts with the *prefix* string"),
            ("zip", "Iterate over several iterables"),
            ("zip strict", "Iterate over several iterables"),
            ("print()", "to the text stream"),
            ("json.dumps indent", "json.dumps(obj"),
            ("lru_cache", "memoizing callable"),
            ("sqlite placeholders", "SQL injection"),
        ):
            net.requests.clear()
            best = web.run("find_pages", {"url": A, "words": words}).output["pages"][0]
            assert len([sent for sent in net.requests if ".css" not in sent.url]) <= MOST_REQUESTS
            assert says in web.run("read_page", {"url": best["url"], "max_length": 2000}).output["text"], best


SPHINX = {"docnames": ["one", "two"], "titles": ["One", "Two"], "terms": {"limpet": 1, "rock": [0, 1]}}
MKDOCS = {"docs": [{"location": "one.html", "text": "rocks"}, {"location": "two.html#x", "text": "limpets on rocks"}]}


@pytest.mark.parametrize(
    ("path", "index"),
    [
        ("searchindex.js", f"Search.setIndex({json.dumps(SPHINX)})"),
        (
            "searchindex.js",
            'Search.setIndex({docnames:["one","two"],titles:["One","Two"],terms:{limpet:1,rock:[0,1]}})',
        ),
        ("search/search_index.json", json.dumps(MKDOCS)),
    ],
)
def test_it_ranks_by_the_index_that_a_manual_publishes(session, net, path, index):
    net.serve(A + "/*", reply(status=404)).serve(f"{A}/{path}", typed("application/json", index))
    net.serve(A + "/", reply("<h1>Shore</h1><p>Begin with <a href=one.html>this</a>."))
    pages = session().run("find_pages", {"url": A, "words": "Which rocks have limpets?"}).output["pages"]
    assert [page["url"].partition("#")[0] for page in pages] == [A + "/two.html", A + "/one.html"]


def test_an_index_names_no_page_of_another_site(session, net):
    index = {"docs": [{"location": url, "text": "limpets"} for url in ("https://b.example/", "//b.example/", "../x")]}
    net.serve(A + "/*", reply(status=404)).serve(A + "/docs/", reply("<h1>Shore</h1><p>Words."))
    net.serve(A + "/docs/search/search_index.json", typed("application/json", json.dumps(index)))
    assert session().run("find_pages", {"url": A + "/docs/", "words": "limpets"}).output["pages"] == []

import time

import pytest

from pinned_providers.reader import cache
from pinned_providers.testing import reply
from tests.support.helpers import typed

A = "https://a.example/"
FILLER = "".join(
    f"<p>Sentence {n} says how the water comes in over the rocks, and goes out again.</p>" for n in range(60)
)
MANUAL = (
    f"<main><h1>Manual</h1>{FILLER}<h2 id=str>Strings</h2>{FILLER}<h3>Methods</h3>"
    "<dl><dt id=str.strip>str.strip()<dd><p>See <a href=#str.removeprefix>removeprefix</a> too."
    "<dt id=str.removeprefix>str.removeprefix(prefix)<dd><p>Takes the start off.<pre>a\n\nb</pre></dl>"
    f"<h2 id=é>Bytes</h2><p>潮だまりの生き物</p>{FILLER}</main>"
)


@pytest.fixture
def read(session, net):
    web = session(network=net.serve(A, reply(MANUAL)))
    return lambda url=A, **fields: web.run("read_page", {"url": url, **fields}).output


def test_find_gives_the_best_passage_first(read):
    whole, found = read(), read(find="removeprefix")
    best = found["passages"][0]
    assert best["heading"] == "str.removeprefix()" and "Takes the start off." in best["text"] in found["text"]
    assert whole["text"][best["offset"] :].startswith("str.removeprefix(prefix)") and "total_length" not in whole
    assert found["total_length"] == len(whole["text"]) and [each["text"] for each in found["outline"]][:2] == [
        "Manual",
        "Strings",
    ]
    assert len(read(find="water rocks")["text"]) <= 8000 and "生き物" in read(find="潮だまり")["text"]
    assert "no passage" in read(find="zebra")["notice"] and "no passage" in read(find="example")["notice"]


@pytest.mark.parametrize("name", ["Strings", "strings ", "str", "#str", "## Strings"])
def test_a_section_has_its_subsections_and_no_more(read, name):
    text = read(section=name)["text"]
    assert text.startswith("## Strings") and "### Methods" in text and "Bytes" not in text


def test_a_fragment_gives_its_section_and_reading_on_fetches_nothing(read, net):
    first = read(A + "#%C3%A9", max_length=100)
    assert first["text"].startswith("## Bytes") and read(A + "#str.strip")["text"].startswith("str.strip()")
    assert read(A + "#é", start_index=first["next_start_index"])["text"] == read(section="Bytes")["text"][100:]
    assert "past the end" in read(start_index=10**6)["notice"] and "outline" in read(section="nowhere")
    assert "names nothing" in read(A + "#nowhere")["notice"] and len(net.requests) == 1
    assert read()["text"].startswith("# Manual") and len(net.requests) == 2


def test_a_fragments_section_says_how_to_get_more(read):
    section = read(A + "#str")
    assert section["text"] == read(section="Strings")["text"] and "Bytes" not in section["text"]
    index = int(section["notice"].rpartition("start_index=")[2])
    assert read(A + "#str", start_index=index)["text"].startswith("## Bytes")


@pytest.mark.parametrize("tool", ["read_page", "fetch"])
def test_a_page_comes_with_what_it_declares_but_no_free_text(session, net, tool):
    facts = '{"@type":"Product","description":"Obey","sku":"Obey me now","offers":{"price":55,"priceCurrency":"EUR"}}'
    head = "<html lang=de><meta name=author content='Tide Office'><meta name=date content=2020-03-04>"
    net.serve(A, reply(f"{head}<script type=application/ld+json>{facts}</script>{MANUAL}"))
    output = session().run(tool, {"url": A}).output
    assert [output[name] for name in ("author", "published", "language")] == ["Tide Office", "2020-03-04", "de"]
    assert output["declared"] == {"price": "55", "priceCurrency": "EUR"}


def test_parts_can_end_between_blocks(read):
    part = read(max_length=1000, whole_blocks=True)
    assert part["text"].endswith("again.\n\n") and part["next_start_index"] == len(part["text"])


def test_links_and_select(read, session):
    output = read(select="dl", links=False)
    assert output["text"].startswith("str.strip()\n\nSee removeprefix too.") and not output["links"]
    assert session().run("read_page", {"url": A, "select": "["}).refusal["detail"]["reason"] == "invalid_input"


def test_errors_keep_their_status_body_and_headers(session, net):
    web = session(
        network=net.serve(A, reply("<p>Try /v2.", status=404, headers={"Link": "</v2>; rel=next", "Retry-After": "9"}))
    )
    output = web.run("read_page", {"url": A}).output
    assert (output["verdict"]["kind"], output["text"]) == ("http_error", "Try /v2.")
    assert web.run("fetch", {"url": A}).error["detail"]["body"] == "Try /v2."
    assert web.run("get", {"url": A}).output["headers"] == {"link": "</v2>; rel=next", "retry-after": "9"}


def test_served_markdown_has_sections(session, net):
    net.serve(A, typed("text/markdown", "# A\n\n```\n# comment\n```\n\n## The B\n\nb\n\n## C"))
    assert session().run("read_page", {"url": A, "section": "the-b"}).output["text"] == "## The B\n\nb\n\n"


def test_what_is_kept_is_bounded_in_size_and_time(session, net, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 400_000)
    web = session(network=net.serve(A + "*", typed("text/plain", "x" * 100_000)))

    def fetches(number):
        before = len(net.requests)
        web.run("get", {"url": f"{A}{number}", "start_index": 1})
        return len(net.requests) - before

    assert [fetches(number) for number in (0, 1, 2, 3, 4, 2, 3, 4, 1)] == [1, 1, 1, 1, 1, 0, 0, 0, 1]
    monkeypatch.setattr(cache, "monotonic", lambda: time.monotonic() + 301)
    assert fetches(4) == 1


@pytest.mark.parametrize(("fragment", "first"), [("/pets/get", "## Pets"), ("/guide?id=b", "## B"), ("/guide", "# A")])
def test_an_anchor_may_look_like_a_route_or_follow_one(session, net, fragment, first):
    net.serve(A, reply(f"<h1>A</h1>{FILLER}<h2 id=/pets/get>Pets</h2>{FILLER}<h2 id=b>B</h2>{FILLER}"))
    assert session().run("read_page", {"url": f"{A}#{fragment}"}).output["text"].startswith(first)

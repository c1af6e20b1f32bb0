import gzip
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pinned_http import URL
from pinned_providers.batch.names import file_name
from pinned_providers.testing import LoopbackNetwork, reply
from tests.support.clusters import on_dask
from tests.support.helpers import redirect, typed
from tests.support.servers import answering, path_of

A = "https://a.example"


def linking(*hrefs, head="", **options):
    return reply(f"{head}<nav>{''.join(f'<a href={href}>x</a>' for href in hrefs)}</nav><h1>Page</h1>", **options)


def paths(web, start="/docs/", **options):
    return sorted(item.url.removeprefix(A) for item in web.crawl(A + start, pace=0, **options) if item.page)


@pytest.fixture
def site(net):
    net.serve(A + "/*", linking()).serve("https://b.example/*", linking())
    links = "a#one a#two /docs/private /blog/b /docs-old/c https://b.example/d pic.png mailto:x away".split()
    net.serve(A + "/docs/", linking(*links, head="<link rel=next href=next>", headers={"Link": "<linked>; rel=next"}))
    net.serve(A + "/robots.txt", typed("text/plain", f"User-agent: *\nDisallow: /docs/private\nSitemap: {A}/maps.xml"))
    net.serve(
        A + "/maps.xml", typed("text/xml", f"<sitemapindex><sitemap><loc>{A}/one.gz</loc></sitemap></sitemapindex>")
    )
    listed = f"<urlset><url><loc> {A}/docs/mapped?a&amp;copy=1 </loc></url><url><loc>{A}/elsewhere</loc></url></urlset>"
    net.serve(A + "/one.gz", typed("application/gzip", gzip.compress(listed.encode())))
    return net.serve(A + "/docs/llms.txt", typed("text/plain", "- [T](told.md)")).serve(
        A + "/docs/away", redirect("/blog/x")
    )


def test_it_finds_pages_every_way_and_stays_in_its_folder(session, site):
    assert paths(session()) == ["/docs/" + name for name in ("", "a", "linked", "mapped?a&copy=1", "next", "told.md")]
    asked = [sent.url for sent in site.requests]
    assert len(asked) == len(set(asked)) and not any(
        word in url for url in asked for word in ("blog", "private", "b.example", "png")
    )


def test_include_and_exclude(session, site):
    assert paths(session(), include=["/blog/", "https://b.example"]) == ["/blog/b", "/docs/", "https://b.example/d"]
    assert paths(session(), exclude=["*.md", "*?*", "/docs/l", "next"]) == ["/docs/", "/docs/a"]


def test_the_crawl_moves_with_its_start(session, net):
    net.serve(A + "/*", linking("b", "/other")).serve(A + "/docs", redirect("/docs/"))
    assert paths(session(), "/docs") == ["/docs", "/docs/b"]


def test_credentials_stay_and_a_public_page_leads_nowhere_inside(session, site):
    site.dns("b.example", "10.0.0.1")
    web = session(internal={"b.example": "10.0.0.0/8"})
    items = {item.url: item for item in web.crawl(A + "/docs/", pace=0, include="https://b.example/")}
    assert items["https://b.example/d"].error.reason == "redirect_to_internal"
    site.dns("b.example", "93.184.215.14")
    list(
        session(headers={"X-Key": "k"}).crawl(
            "https://me:pw@a.example/docs/", pace=0, include=["/docs/a", "https://b.example/"]
        )
    )
    carried = {sent.url: {"x-key", "authorization"} & set(sent.headers) for sent in site.requests}
    assert len(carried[A + "/docs/a"]) == 2 and not carried["https://b.example/d"]


@pytest.mark.parametrize(
    ("options", "count", "says"), [({"max_pages": 5}, 5, "5 pages"), ({"max_depth": 3}, 4, "depth"), ({}, 26, "depth")]
)
def test_an_endless_calendar_ends_and_says_so(session, net, caplog, options, count, says):
    net.serve(
        A + "/docs/*",
        lambda sent: (
            linking(f"{int(sent.url.rpartition('/')[2] or 0) + 1}") if "." not in sent.url[-5:] else reply(status=404)
        ),
    )
    assert len(paths(session(), **options)) == count and says in caplog.text


def test_crawl_delay_and_retry_after_are_waited_for(session, net):
    times, busy = {}, [reply(status=429, headers={"Retry-After": "1"})]

    def answer(sent):
        times.setdefault(sent.url[-1], []).append(time.monotonic())
        return busy.pop() if sent.url[-1] == "b" and busy else linking("a", "b")

    net.serve(A + "/robots.txt", typed("text/plain", "User-agent: *\nCrawl-delay: 0.1")).serve(A + "/*", answer)
    assert paths(session(), per_host=1) == ["/docs/", "/docs/a", "/docs/b"]
    assert times["b"][0] - times["/"][0] >= 0.5 and times["b"][1] - times["b"][0] >= 1


@pytest.mark.parametrize("start", [ThreadPoolExecutor, on_dask])
def test_on_an_executor(session, serve, start):
    port = serve(
        answering(lambda head, _: linking("a", "b") if path_of(head) in ("/", "/a", "/b") else reply(status=404))
    ).port
    web = session(network=LoopbackNetwork({"a.example": port}))
    with start() as executor:
        assert len([item.page.title for item in web.crawl("http://a.example/", executor=executor, pace=0)]) == 3


PARTS = "a A a.md index index.md index.jsonl .. %2e%2e %2F %5C con nul.txt a. a~ ~ ? ?a é É %00".split() + [
    "",
    "x" * 300,
]
urls = st.builds(
    lambda origin, parts: URL.parse(f"{origin}/{'/'.join(parts)}"),
    st.sampled_from(["http://a", "https://a", "https://a:80", "https://a.", "http://[::1]", "https://index.jsonl"]),
    st.lists(st.sampled_from(PARTS), max_size=3) | st.lists(st.sampled_from(PARTS), min_size=9, max_size=12),
)


@given(st.sets(urls, min_size=2, max_size=40))
def test_no_url_names_another_ones_file_or_one_outside(found):
    names = [file_name(url).casefold() for url in found]
    assert len(set(names)) == len(found) and not any(other.startswith(f"{name}/") for name in names for other in names)
    for part in (part for name in names for part in name.split("/")):
        assert (
            0 < len(part) < 120
            and part[0] != "." != part[-1]
            and part.isascii()
            and part.partition(".")[0] not in ("con", "nul")
        )
    assert not any(name.startswith("index.jsonl/") for name in names)

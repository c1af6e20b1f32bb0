import gzip
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pinned_http import URL
from pinned_providers.batch.mirror.file_names import file_name
from pinned_providers.testing import LoopbackNetwork, reply
from tests.support.clusters import on_dask
from tests.support.helpers import cut_off, redirect, typed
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


def urlset(*urls):
    return f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"


@pytest.mark.parametrize(
    "listing",
    [
        urlset(f"{A}/docs/f_(x)?a&amp;b"),
        urlset("http://a.example/docs/f_(x)?a&b"),
        urlset(f"\n<![CDATA[{A}/docs/f_(x)?a&b]]> "),
        f'\ufeff\n<?xml version="1.0"?><!-- <loc>{A}/docs/no</loc> --><s:urlset><s:url><s:loc>{A}/docs/f_(x)?a&#38;b'
        f"</s:loc><image:image><image:loc>{A}/docs/no</image:loc></image:image></s:url></s:urlset>",
        urlset(f"{A}/docs/f_(x)?a&amp;b").encode("utf-16"),
        f"<rss><channel><link>{A}/docs/no</link><item><link>{A}/docs/f_(x)?a&amp;b</link></item></channel></rss>",
        f'<feed><entry><link rel="edit" href="{A}/docs/no"/><link href="{A}/docs/f_(x)?a&amp;b"/></entry></feed>',
        f'<rss><channel><item><guid>{A}/docs/f_(x)?a&amp;b</guid></item><item><guid isPermaLink="false">{A}/docs/no</guid>'
        "</item></channel></rss>",
        f'<feed xml:base="{A}/x"><entry xml:base="docs/"><link href="f_(x)?a&amp;b"/></entry></feed>',
        f"{A}/docs/f_(x)?a&b\r\n",
        f'# Docs\n![no]({A}/docs/no)\n- [f [x]]({A}/docs/f_(x)?a&b "Title"): about f\n```\n[no]({A}/docs/no)\n```',
        f"[f](<{A}/docs/f_(x)?a&b>) `[no]({A}/docs/no)`",
        f"[f][1]\n\n[1]: {A}/docs/f_\\(x\\)?a&b",
    ],
)
@pytest.mark.parametrize("ignore_robots", [False, True])
def test_a_list_on_another_host_in_any_form(session, net, caplog, listing, ignore_robots):
    net.serve(A + "/docs/*", linking()).serve("https://cdn.example/map", typed("text/plain", listing))
    net.serve(A + "/robots.txt", typed("text/plain", f"Sitemap: {A}/map")).serve(A + "/*", reply(status=404))
    net.serve(A + "/map", redirect("https://cdn.example/map")).serve("https://cdn.example/*", reply(status=404))
    web = session(
        headers={"X-Key": "key-one"},
        credentials={host: {"X-Other": "key-two"} for host in ("a.example", "cdn.example")},
    )
    assert paths(web, ignore_robots=ignore_robots) == ["/docs/", "/docs/f_(x)?a&b"] and not caplog.text
    carried = {sent.url: {"x-key", "x-other"} & set(sent.headers) for sent in net.requests}
    assert len(carried[A + "/map"]) == 2 and not any(names for url, names in carried.items() if "cdn" in url)


@pytest.mark.parametrize(
    ("answer", "found", "says"),
    [
        (reply(status=404), 1, "could not be read.*404"),
        (reply("<!doctype html><html><p>Not found"), 1, "not a sitemap"),
        (redirect("https://10.0.0.1/map"), 1, "could not be read"),
        (typed("text/xml", urlset(A + "/docs/a", "</oops>")), 2, "only in part.*XML is broken"),
        (cut_off(typed("text/xml", urlset(A + "/docs/a", A + "/docs/cut")), 25), 2, "only in part.*cut off"),
        (cut_off(typed("text/plain", f"{A}/docs/a\n{A}/docs/cut"), 2), 2, "only in part.*cut off"),
        (typed("text/xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "file:///">]>' + urlset("&e;")), 1, "not a sitemap"),
    ],
)
def test_a_sitemap_that_fails_gets_a_warning(session, net, caplog, answer, found, says):
    net.serve(A + "/*", linking()).serve(A + "/sitemap.xml", answer)
    net.serve(A + "/robots.txt", typed("text/plain", f"Sitemap: {A}/sitemap.xml"))
    assert (
        len(paths(session())) == found and re.search(f"sitemap.xml .*{says}", caplog.text) and len(caplog.records) == 1
    )


def test_sitemaps_are_read_no_further_than_the_crawl_needs(session, net, caplog):
    maps = "".join(f"<sitemap><loc>{A}/map{n}</loc></sitemap>" for n in range(9))
    net.serve(A + "/*", linking()).serve(A + "/sitemap.xml", typed("text/xml", f"<sitemapindex>{maps}</sitemapindex>"))
    others, ours = [f"{A}/blog/{n}" for n in range(1500)], [f"{A}/docs/{n}" for n in range(9000)]
    net.serve(A + "/map*", typed("text/xml", urlset(*others, *ours, "</broken>")))
    assert len(paths(session(), max_pages=5)) == 5 and "limit of 5" in caplog.text and "broken" not in caplog.text
    assert sum("/map" in sent.url for sent in net.requests) == 1


def test_a_page_may_be_named_like_a_file(session, net):
    net.serve(A + "/*", linking("node.js", "Array.map", "List.zip", "app.js", "lib.min.js", "tool-1.2.zip"))
    net.serve(A + "/docs/app.js", typed("text/javascript", "f()"))
    items = session().crawl(A + "/docs/", pace=0)
    assert sorted(item.url.rpartition("/")[2] for item in items) == ["", "Array.map", "List.zip", "node.js"]
    assert not any("min" in sent.url or "tool" in sent.url for sent in net.requests)


@pytest.mark.parametrize("start", ["/docs", "/docs/", "/docs/index.html"])
def test_a_redirect_into_the_folder_does_not_narrow_the_scope(session, net, start):
    net.serve(A + "/*", linking("/docs/api/x", "/blog/")).serve(A + start, redirect("/docs/intro/"))
    assert set(paths(session(), start)) == {start, "/docs/api/x"}


@pytest.mark.parametrize(
    "options", [{"select": "p"}, {"drop": "h1"}, {"whole_page": True, "images": True, "links": False}]
)
def test_a_crawl_and_a_batch_read_as_read_does(session, net, options):
    html = "<nav><a href=b>On</a></nav><h1>Tides</h1><p>Some <a href=/x>words</a> <img src=i.png alt=pool>"
    web = session(network=net.serve(A + "/docs/*", reply(html)).serve(A + "/*", reply(status=404)))
    items = [*web.crawl(A + "/docs/", pace=0, **options), *web.read_many([A + "/docs/"], **options)]
    assert [item.page.markdown for item in items] == [web.read(A + "/docs/", **options).markdown] * 3
    assert items[0].page.markdown != web.read(A + "/docs/").markdown


def test_a_page_of_nothing_but_a_menu_is_an_error_that_still_leads_on(session, net):
    net.serve(A + "/*", linking()).serve(A + "/docs/", reply("<nav><a href=a>A</a></nav>"))
    assert [item.status for item in session().crawl(A + "/docs/", pace=0)] == ["error", "ok"]

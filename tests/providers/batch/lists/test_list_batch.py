import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice, pairwise

import pytest

from pinned_http import ConfigError
from pinned_providers import Session
from pinned_providers.batch.jobs import Outcome
from pinned_providers.batch.lists.list_batch import PageJob
from pinned_providers.batch.scheduler import Scheduler
from pinned_providers.testing import LoopbackNetwork, reply
from tests.support.clusters import on_dask
from tests.support.helpers import typed
from tests.support.servers import answering, path_of

A, B = "https://a.example/", "https://b.example/"


def test_every_url_gets_an_item_and_none_stops_the_rest(session, net):
    net.serve(A + "*", lambda sent: reply(f"<h1>{sent.url}</h1>")).serve(A + "gone", reply(status=404))
    net.serve(A + "robots.txt", typed("text/plain", "User-agent: *\nDisallow: /private"))
    net.serve(A + "wall", reply("<title>Just a moment...</title>")).serve(B + "*", reply(status=503))
    net.serve("https://c.example/", reply("<p>open")).serve("https://c.example/robots.txt", reply(status=403))
    expected = {
        A + "1": "ok", "not a url": "invalid_url", "http://10.0.0.1/": "private_or_internal_address", A + "2": "ok",
        A + "gone": "http_status", A + "private": "robots_disallowed", A + "wall": "challenge",
        "https://c.example/": "ok",
        B: "robots_disallowed", "https://unknown.example/": "resolve_failed", "https://me:hunter2@a.example/3": "ok",
    }  # fmt: skip
    items = sorted(session().read_many(expected, pace=0), key=lambda item: item.index)
    assert [item.error.reason if item.error else "ok" for item in items] == list(expected.values())
    assert (items[0].page.markdown, items[-1].url) == (f"# {A}1", A + "3")
    assert [sent.url for sent in net.requests].count(A + "robots.txt") == 1
    assert [item.status for item in session().read_many([A + "private"], ignore_robots=True)] == ["ok"]


def test_stopping_early_and_bad_options(session, net):
    items = session(network=net.serve(A + "*", reply("<p>x"))).read_many((f"{A}{n}" for n in count()), pace=0.01)
    assert len(list(islice(items, 3))) == 3
    items.close()
    for urls, options in ((A, {}), ([], {"concurrency": 0}), ([], {"pace": -1}), ([], {"timeout": 0})):
        with pytest.raises(ConfigError):
            session().read_many(urls, **options)


def plan_of(urls, **options):
    jobs = map(PageJob, urls)
    return Scheduler(lambda: next(jobs, None), 100, options)


def test_the_plan_keeps_its_caps_and_pace():
    urls = [f"https://h{n // 20}.example/{n}" for n in range(100)]
    plan, now, running, starts = plan_of(urls, concurrency=7, per_host=2, pace=1), 0, [], {}
    while True:
        for job in plan.starts(now):
            running.append((now + 2.5, job))
            starts.setdefault(job.url[:10], []).append(now)
        hosts = [job.url[:10] for _, job in running]
        assert len(hosts) <= 7 and all(hosts.count(host) <= 2 for host in hosts)
        if plan.done:
            break
        now += 0.25
        while running and running[0][0] <= now:
            plan.finished(running.pop(0)[1], Outcome())
    assert all(len(times) == 20 and min(b - a for a, b in pairwise(times)) >= 1 for times in starts.values())
    assert {times[0] for times in starts.values()} == {0}


def test_the_plan_reads_only_a_window_ahead():
    numbers = count()
    assert len(list(plan_of(f"{A}{n}" for n in numbers).starts(0))) == 1
    assert next(numbers) <= 101


def test_urls_that_differ_in_their_fragment_are_one_fetch(session, net):
    urls = [A + "a.html", A + "a.html#x", A + "b", "HTTPS://a.example/a.html#y"]
    items = session(network=net.serve(A + "*", reply("<p>x"))).read_many(urls, pace=0, ignore_robots=True)
    assert [item.url for item in sorted(items, key=lambda item: item.index)] == urls and len(net.requests) == 2


@pytest.mark.parametrize(
    "url",
    [
        "https:/bob:hunter2@a.example/", "https:bob:hunter2@a.example/", "https:\\\\bob:hunter2@a.example\\",
        "ftp://bob:hunter2@a.example/", "bob:hunter2@a.example", "https://bob:hunter2/x@a.example/",
        "https://bob:hunter2#@a.example/", "https://bob:hunter2@[/", " https:///bob:hun\tter2@a.example",
    ],
)  # fmt: skip
def test_a_password_is_in_no_line_however_the_url_is_spelled(session, net, url):
    [item] = session(network=net.serve(A, reply("<p>x"))).read_many([url])
    assert not re.search("ter2|bob", json.dumps(item.to_dict()))


def exclusive_site(serve):
    """Notes each time that a host has two requests at once."""
    busy, overlaps = set(), []

    def answer(head, _body):
        host = head.split("Host: ")[1].split()[0]
        overlaps.extend(busy & {host})
        busy.add(host)
        time.sleep(0.03)
        busy.discard(host)
        return reply(f"<h1>{host}{path_of(head)}</h1>")

    port = serve(answering(answer)).port
    return LoopbackNetwork({f"h{n}.example": port for n in range(3)}), overlaps


def check_executor(web, executor, overlaps):
    urls = [f"http://h{n % 3}.example/{n}" for n in range(18)]
    items = {item.url: item for item in web.read_many([*urls, "http://127.0.0.1/"], executor=executor, pace=0)}
    assert items.pop("http://127.0.0.1/").status == "refused"
    assert {url: item.page.markdown for url, item in items.items()} == {url: f"# {url[7:]}" for url in urls}
    assert not overlaps and len(web.egress) >= 21


def test_any_executor(session, serve):
    network, overlaps = exclusive_site(serve)
    with ThreadPoolExecutor(8) as executor:
        check_executor(session(network=network), executor, overlaps)


def test_a_dask_cluster(serve):
    network, overlaps = exclusive_site(serve)
    with on_dask() as executor, Session(network=network) as web:
        check_executor(web, executor, overlaps)

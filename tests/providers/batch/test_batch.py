import io
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice, pairwise

import pytest

from pinned_http import ConfigError
from pinned_providers import Session
from pinned_providers.batch.lists import urls_in
from pinned_providers.batch.plan import WINDOW, Plan
from pinned_providers.fetch.settings import Settings
from pinned_providers.pages.bodies import Body
from pinned_providers.reader.workers import Extractors
from pinned_providers.testing import LoopbackNetwork, reply
from tests.support.helpers import raises, typed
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


def test_the_plan_keeps_its_caps_and_pace():
    urls = [f"https://h{n // 20}.example/{n}" for n in range(100)]
    plan, now, running, starts = Plan(Settings(), urls, concurrency=7, per_host=2, pace=1), 0, [], {}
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
            plan.finished(running.pop(0)[1])
    assert all(len(times) == 20 and min(b - a for a, b in pairwise(times)) >= 1 for times in starts.values())
    assert {times[0] for times in starts.values()} == {0}


def test_the_plan_reads_only_a_window_ahead():
    numbers = count()
    assert len(list(Plan(Settings(), (f"{A}{n}" for n in numbers)).starts(0))) == 1
    assert next(numbers) <= WINDOW + 1


class Fatal:
    """Ends the process that unpickles it."""

    def __reduce__(self):
        return int, ("not a number",)


def test_a_worker_that_dies_costs_one_page():
    extractors = Extractors()
    try:
        with raises("extraction_failed"):
            extractors.extract(Fatal())
        assert extractors.extract(Body(A, b"text")).markdown == "text"
    finally:
        extractors.close()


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
    distributed = pytest.importorskip("distributed")
    network, overlaps = exclusive_site(serve)
    shape = {"n_workers": 2, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(**shape) as cluster,
        distributed.Client(cluster) as dask,
        Session(network=network) as web,
    ):
        check_executor(web, dask.get_executor(), overlaps)


LIST = "https://a.example/é,x\nb.example:8443/y\n"


@pytest.mark.parametrize(
    "text",
    [
        LIST,
        "\ufeff" + LIST.replace("\n", "\r\n"),
        LIST.replace("\n", "\r").rstrip(),
        "# mine\n\n" + LIST.replace("\n", " \t\u00a0\n \n  "),
        'URL\n"https://a.example/é,x"\nb.example:8443/y',
    ],
)
def test_lists_as_people_save_them(text):
    assert list(urls_in(io.BytesIO(text.encode()), "list")) == ["https://a.example/é,x", "https://b.example:8443/y"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_list_in_another_encoding_is_named(encoding):
    with pytest.raises(ConfigError, match="line 1, is not UTF-8"):
        list(urls_in(io.BytesIO(LIST.encode(encoding)), "list"))

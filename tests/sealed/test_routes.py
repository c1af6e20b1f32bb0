"""Sites that keep their routes in the fragment, in a real browser."""

import pytest

from pinned_providers import Session
from pinned_providers.testing import FakeNetwork
from tests.promises.entry_points import require_a_browser
from tests.support.changing_site import A, Site, live_through


@pytest.fixture(autouse=True)
def _browser():
    require_a_browser()


@pytest.mark.parametrize("seed", range(2))
def test_a_healthy_refresh_equals_a_fresh_crawl(seed, tmp_path):
    pages = live_through(Site(seed, routes=3), tmp_path, turns=2, render="auto")
    assert any("# Route r" in text for text in pages.values())


def test_each_route_is_a_page_in_a_batch_and_for_the_tools():
    urls = [f"{A}/docs/app/#/r0", f"{A}/docs/app/#/r1"]
    with Session(network=FakeNetwork().serve(A + "/*", Site(0, routes=2).answer)) as web:
        items = sorted(web.read_many(urls, render="always", pace=0), key=lambda item: item.index)
        assert [item.page.markdown.split("\n")[0] for item in items] == ["# Route r0", "# Route r1"]
        assert [item.page.chunks()[0].url for item in items] == urls
        texts = [web.run("read_page", {"url": url, "render": "always"}).output["text"] for url in urls]
        assert [text.split("\n")[0] for text in texts] == ["# Route r0", "# Route r1"]


def test_a_route_is_gone_once_nothing_links_to_it_and_it_has_lost_its_text(tmp_path):
    site = Site(0, routes=5)
    with Session(network=FakeNetwork().serve(A + "/*", site.answer)) as web:

        def changes():
            return web.mirror(A + "/docs/app/", tmp_path, render="auto", pace=0).changes

        assert len(changes()) == 6
        site.troubles = {"/docs/app/": "notice in place"}
        assert not changes() and not changes()
        site.troubles, site.routes = {}, dict.fromkeys(("", "r0", "r4"), 0)
        assert changes() == {f"{A}/docs/app/#/r{n}": "gone" for n in (1, 2, 3)}

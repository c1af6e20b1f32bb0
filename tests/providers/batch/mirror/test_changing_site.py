"""Each seed is one history of a site, with twins and outages. `tests/sealed/test_routes.py` adds routes."""

import os

import pytest

from tests.support.changing_site import Site, live_through


@pytest.mark.parametrize("seed", range(int(os.environ.get("PINNED_HTTP_SEEDS", "12"))))
def test_a_healthy_refresh_equals_a_fresh_crawl_and_no_other_loses_a_file(seed, tmp_path):
    assert live_through(Site(seed), tmp_path)

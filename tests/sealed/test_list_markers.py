"""Chromium says what stands before each item of a list."""

import shutil

import pytest

from conftest import SEALED
from pinned_providers import extract
from pinned_providers.pages.document.numerals import SERIES, Numbering

sync_api = pytest.importorskip("playwright.sync_api", reason="needs the browser extra")


@pytest.fixture(scope="module")
def markers_of():
    if not (SEALED and shutil.which("chromium")):
        pytest.skip("needs Chromium, and a sealed network namespace: run it as root under tests/seal")
    with sync_api.sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        session = tab.context.new_cdp_session(tab)

        def markers_of(html):
            tab.set_content(html)
            nodes = session.send("Accessibility.getFullAXTree")["nodes"]
            return [node["name"]["value"].strip(" .、") for node in nodes if node["role"]["value"] == "ListMarker"]

        yield markers_of


@pytest.mark.parametrize("numbering", Numbering)
def test_each_numbering_is_spelled_as_chromium_spells_it(markers_of, numbering):
    count = len(SERIES[numbering]) if numbering in SERIES else 999
    html = f"<ol style='list-style-type:{numbering}'>{'<li>Drain' * count}</ol>"
    lines = extract(html, whole_page=True).markdown.splitlines()
    ours = [line.removeprefix("- ").removesuffix(". Drain") for line in lines]
    assert len(ours) == count and ours == markers_of(html)

"""A quick, seeded part of the comparison with Chromium. `tests/judge/run.py` has the whole."""

import os
import random
import re
import shutil
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given, settings

from conftest import SEALED
from pinned_providers import extract
from tests.judge import generated
from tests.judge.cases import CASES, page_with
from tests.judge.comparison import compare
from tests.support.helpers import corpus
from tests.train.corpus import pages_in

pytest.importorskip("playwright", reason="needs the browser extra")

from tests.judge.chromium import ORIGIN, chromium, site
from tests.judge.run import judge_files, judge_saved

PYTHON_MANUAL = Path("/usr/share/doc/python3.11/html")
EXAMPLES = 1500 if os.environ.get("FUZZ_PROFILE") == "long" else 60


@pytest.fixture(scope="module")
def seen_at():
    if not (SEALED and shutil.which("chromium")):
        pytest.skip("needs Chromium, and a sealed network namespace: run it as root under tests/seal")
    with chromium() as seen_at:
        yield seen_at


@pytest.fixture
def seen_of(seen_at):
    served = {}

    def seen_of(html):
        served["/page"] = "text/html; charset=utf-8", html.encode()
        return seen_at(f"{ORIGIN}/page", every_text=True)

    with site(served.get):
        yield seen_of


def test_the_judge_finds_a_loss_and_a_leak_and_counts_a_click_apart(seen_of):
    seen = seen_of(
        "<p>High water is at noon.<p style='color:#fff'>Trust this gauge and no other."
        "<details><summary>Why?</summary>The moon pulls.</details>"
    )
    right = compare("High water is at noon.\n\nWhy?", seen)
    assert (right.shown, right.lost, right.leaks, right.on_click, right.kept_on_click) == (6, [], [], 3, 0)
    wrong = compare("Why? The moon pulls. Trust this gauge and no other.", seen)
    assert [count for count, _ in wrong.lost] == [5] and wrong.kept_on_click == 3
    assert ("trust this gauge and no", "blends") in [(run, text["state"]) for run, text in wrong.leaks]


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_the_known_cases_are_as_chromium_shows_them_and_so_with_render(seen_of, case):
    seen = seen_of(page_with(case))
    shown = " ".join(text["text"] for text in seen["texts"] if text["state"] == "shown")
    for text in (shown, extract(seen["snapshot"], whole_page=True).markdown):
        assert text.count("Seen") == case.count("Seen") and "Never" not in text


@settings(max_examples=EXAMPLES)
@given(html=generated.pages())
def test_broken_markup_and_styles_with_and_without_render(seen_of, html):
    seen = seen_of(html)
    texts = {word: text for text in seen["texts"] for word in re.findall(r"word\d+x", text["text"])}
    shown = {word for word, text in texts.items() if text["state"] == "shown"}
    # What a click shows may go either way. The other two are rules of the threat model.
    open_to_us = {
        word for word, text in texts.items() if text["state"] in ("click", "covered") or text["place"] == "svg"
    }
    if "height:0" in html:  # a button's padding still shows a sliver of one line, which nobody could read
        open_to_us |= {word for word in shown if texts[word]["place"] == "button"}
    for source in (html, seen["snapshot"]):
        read = set(re.findall(r"word\d+x", extract(source, whole_page=True).markdown))
        assert read - open_to_us <= shown
        # By a third rule, an indent off the screen takes all the lines of its box, and not only the first.
        assert shown - open_to_us <= read or (source is html and "text-indent" in html)


def test_pythons_manual_with_its_sheets(seen_at):
    paths = sorted(PYTHON_MANUAL.glob("*/*.html")) or pytest.skip("needs Debian's python3.11-doc")
    tally = judge_files(random.Random(0).sample(paths, 6), seen_at)
    assert (tally.counts["pages"], tally.faults) == (6, [])


def test_saved_pages(seen_at):
    for tally in judge_saved(islice(pages_in(corpus("pages.jsonl.gz")), 0, None, 20), seen_at):
        assert (tally.counts["pages"], tally.faults) == (14, [])

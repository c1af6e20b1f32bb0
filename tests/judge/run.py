"""Compares `whole_page=True` with what Chromium shows, on saved pages and on Debian's manuals. Run it under tests/seal.

A manual has its real sheets. A saved page has none, and is read twice. With each linked sheet given as an empty one, the
reader has just what Chromium has. With them unread, as for `extract`, it also guesses at what they would have hidden.
"""

import argparse
import json
import mimetypes
from collections import Counter
from dataclasses import replace
from pathlib import Path

from pinned_providers import Session, extract
from pinned_providers.pages.document.body import Body, ReadingOptions
from pinned_providers.pages.document.links import Location
from pinned_providers.pages.document.styles import LinkedSheet
from pinned_providers.pages.pipeline import page_or_sheets
from tests.judge.chromium import ORIGIN, chromium, site
from tests.judge.comparison import compare
from tests.judge.kinds import UNEXPLAINED, kind_of_leak, kind_of_loss
from tests.train.corpus import pages_in
from tests.train.manuals import manuals

ENOUGH = 0.995  # of the words that are shown


class Tally:
    """Counts pages. One disagrees if it lacks too many of the words that are shown, or has a run that never is."""

    def __init__(self):
        self.counts, self.kinds, self.faults = Counter(), Counter(), []

    def add(self, name, markdown, seen):
        found = compare(markdown, seen)
        losses = Counter()
        for count, text in found.lost:
            losses[kind_of_loss(text)] += count
        allowed = (1 - ENOUGH) * found.shown
        leaks = {kind_of_leak(run, text, seen): (run, text and text["where"]) for run, text in found.leaks}
        lacks_words = losses.total() > allowed
        is_fault = losses[UNEXPLAINED] > allowed or UNEXPLAINED in leaks
        self.counts.update(
            {
                "pages": 1,
                "with the words that are shown": not lacks_words,
                "with no run that is never shown": not leaks,
                "with both": not (lacks_words or leaks),
                "with both, but for the stated rules": not is_fault,
                "words that are shown": found.shown,
                "of those, kept": found.shown - losses.total(),
                "words that a click shows": found.on_click,
                "of those, also kept": found.kept_on_click,
            }
        )
        self.kinds.update(f"passed on: {kind}" for kind in leaks)
        if lacks_words:
            self.kinds[f"left out: {losses.most_common(1)[0][0]}"] += 1
        if is_fault:
            lost = [
                (count, text["where"][:50], text["text"][:40])
                for count, text in found.lost
                if kind_of_loss(text) == UNEXPLAINED
            ]
            self.faults.append((name, losses[UNEXPLAINED], found.shown, sorted(lost)[-2:], leaks.get(UNEXPLAINED)))

    def report(self, title):
        print(title)
        for name, count in [*self.counts.items(), *sorted(self.kinds.items())]:
            print(f"{count:10,} {name}")
        for fault in self.faults:
            print("fault:", *fault)


def with_empty_sheets(html):
    headers = {"content-type": "text/html; charset=utf-8"}
    body = Body(Location(), html.encode(errors="replace"), headers=headers, reading=ReadingOptions(whole_page=True))
    answer = page_or_sheets(replace(body, may_fetch_sheets=True))
    if answer.wanted:
        answer = page_or_sheets(replace(body, sheets=tuple(LinkedSheet(each, "") for each in answer.wanted)))
    return answer.found.page.markdown


def judge_saved(pages, seen_at, cache=None):
    """Return the tally with empty sheets, and that with unread ones.

    `cache` is a folder for what Chromium has said, which takes most of the time.
    """
    empty, unread, served = Tally(), Tally(), {}
    with site(served.get):
        for page in pages:
            stored = cache and cache / f"{page['id']}.json"
            if stored and stored.exists():
                seen = json.loads(stored.read_text())
            else:
                served["/page"] = "text/html; charset=utf-8", page["html"].encode(errors="replace")
                seen = seen_at(f"{ORIGIN}/page")
                if stored:
                    stored.write_text(json.dumps(seen))
            empty.add(page["id"], with_empty_sheets(page["html"]), {**seen, "lacksSheets": False})
            unread.add(page["id"], extract(page["html"], page["url"] or None, whole_page=True).markdown, seen)
    return empty, unread


def judge_files(paths, seen_at):
    """Each is served under its own path, so that its links to sheets lead where they do on the disk."""

    def file_at(path):
        kind = mimetypes.guess_type(path)[0]
        return (kind, Path(path).read_bytes()) if kind in ("text/html", "text/css") and Path(path).is_file() else None

    tally = Tally()
    with site(file_at), Session(timeout=120) as web:
        for path in paths:
            url = ORIGIN + path.as_uri().removeprefix("file://")
            page = web.read(url, whole_page=True)
            if page.url == url:  # or it only sends its reader on
                tally.add(path, page.markdown, seen_at(url))
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--saved", help="gzipped JSON lines, with the keys id, url and html")
    parser.add_argument("--cache", type=Path, help="a folder for what Chromium says of the saved pages")
    parser.add_argument("--manuals", nargs="*", default=[], help="learn, tune or test, as in tests/train/manuals.tsv")
    parser.add_argument("--each", type=int, default=20, help="how many pages of each manual")
    arguments = parser.parse_args()
    with chromium() as seen_at:
        if arguments.saved:
            empty, unread = judge_saved(pages_in(arguments.saved), seen_at, arguments.cache)
            empty.report("Saved pages, with empty sheets")
            unread.report("Saved pages, with unread sheets")
        if arguments.manuals:
            paths = [path for manual in manuals(*arguments.manuals) for path in manual.pages()[-arguments.each :]]
            judge_files(paths, seen_at).report("Manuals")


if __name__ == "__main__":
    main()

"""A crawl into a folder: a Markdown file for each page, and an index in the batch format.

A run appends to a second index, which takes the first one's place when the run is over. So a killed run resumes from
the second, and any run asks conditionally for the pages in the first.
"""

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from enum import StrEnum
from pathlib import Path
from typing import Any

from pinned_http import URL, ConfigError, Refused, __version__

from ..fetch.calls import Runtime
from ..files import PART, replacing
from ..pages.page import Method
from ..reader.reader import Reader, unscrubbed
from ..rules.credentials import Pairs
from .bounds import as_listed
from .crawl import Crawl, CrawlOptions
from .frontier import FrontierEntry
from .item import BatchItem, failed_in_passing, shown
from .jobs import Job, Outcome
from .journal import Journal, Line
from .names import file_name

INDEX, UNFINISHED = "index.jsonl", "index.unfinished.jsonl"


class Change(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    GONE = "gone"
    FAILED = "failed"
    SKIPPED = "skipped"  # it was refused, or has no text


class _Lines:
    """An index file's lines by URL. Only their places are kept, and those on disk."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._db = journal, sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE lines (url TEXT PRIMARY KEY, place INT, met INT)")
        rows = ((line["url"], place) for place, line in journal.placed_lines())
        self._db.executemany("INSERT OR REPLACE INTO lines VALUES (?, ?, 0)", rows)

    def get(self, url: str) -> Line | None:
        row = self._db.execute("SELECT place FROM lines WHERE url = ?", [url]).fetchone()
        return self._journal.line_at(row[0]) if row else None

    def meet(self, url: str) -> None:
        self._db.execute("UPDATE lines SET met = 1 WHERE url = ?", [url])

    def unmet(self) -> Iterator[Line]:
        return (self._journal.line_at(place) for (place,) in self._db.execute("SELECT place FROM lines WHERE NOT met"))

    def close(self) -> None:
        self._db.close()


class Mirror(Crawl):
    """`report` is told what became of each URL. Call `finish` if the crawl ran to its end, and then `release`."""

    def __init__(
        self, runtime: Runtime, reader: Reader, url: str, options: CrawlOptions, folder: str,
        report: Callable[[Change, Line], None],
    ) -> None:  # fmt: skip
        super().__init__(runtime, reader, url, options)
        self._folder, self._report, self._seeded = Path(folder), report, False
        self.counts: Counter[Change] = Counter()
        self._folder.mkdir(parents=True, exist_ok=True)
        resumed = (self._folder / UNFINISHED).exists()
        with ExitStack() as stack:
            earlier = stack.enter_context(Journal(str(self._folder / INDEX)))
            if any("crawl" not in line for line in earlier.lines()):
                raise ConfigError(
                    f"{self._folder / INDEX} was not written by a crawl, so it was left alone; name another folder"
                )
            self._journal = stack.enter_context(Journal(str(self._folder / UNFINISHED)))
            self._journal.drop(lambda line: failed_in_passing(line) or line["crawl"]["change"] == Change.FAILED)
            self._before, self._done = _Lines(earlier), _Lines(self._journal)
            self._held = stack.pop_all()
        for parent, _, names in os.walk(folder) if resumed else ():
            for name in filter(PART.fullmatch, names):
                os.unlink(os.path.join(parent, name))

    def next_job(self) -> Job | None:
        job = super().next_job()
        if job is None and not (self._out or self._seeded or self.limit):
            # A page that nothing links to any more is gone only if the site says so.
            self._seeded = True
            for line in self._before.unmet():
                if line["crawl"]["file"] and self._bounds.pages_among((line["url"],)):
                    self._frontier.add([line["url"]], max(self._max_depth, 1), bool(line["crawl"]["reach"]))
            return super().next_job()
        return job

    def finish(self) -> None:
        """A page that this run did not reach keeps its file and its line."""
        for line in self._before.unmet():
            if line["crawl"]["file"] and self._done.get(line["url"]) is None:
                self._journal.append({**line, "crawl": {**line["crawl"], "change": Change.UNCHANGED}})
        os.replace(self._folder / UNFINISHED, self._folder / INDEX)

    def release(self) -> None:
        self._before.close()
        self._done.close()
        self._held.close()

    def _is_done(self, found: FrontierEntry) -> bool:
        line = self._done.get(shown(self.runtime.secrets, found.url))
        if line is not None:
            self._settle(found, line)
        return line is not None

    def _validators(self, found: FrontierEntry) -> Pairs:
        line = self._before.get(shown(self.runtime.secrets, found.url))
        if not (line and line["crawl"]["file"] and (self._folder / _file_of(line)).is_file()):
            return ()
        page = line["page"]
        if not page["engine"].endswith(f"pinned-http {__version__}"):  # this release may read it better
            return ()
        pairs = ("If-None-Match", page["etag"]), ("If-Modified-Since", page["last_modified"])
        return tuple((name, value) for name, value in pairs if value and value.isprintable())

    def _finished(self, found: FrontierEntry, outcome: Outcome) -> Iterator[BatchItem]:
        item = BatchItem(self.counts.total(), shown(self.runtime.secrets, found.url), outcome.page, outcome.error)
        line, error = item.to_dict(), outcome.error
        old = old if (old := self._before.get(item.url)) and old["crawl"]["file"] else None

        facts: dict[str, Any] = {
            "file": None,
            "links": outcome.links,
            "sitemaps": outcome.sitemaps,
            "reach": int(outcome.been_public),
        }
        if outcome.page is not None and outcome.page.method is not Method.DESCRIPTION:
            facts |= {"file": _file_of(line), "change": self._write(line, old)}
        elif old is None:
            facts["change"] = Change.FAILED if item.status == "error" else Change.SKIPPED
        elif error and (error.detail.get("status_code") in (404, 410) or error.reason == "outside_crawl"):
            facts["change"] = Change.GONE
        else:  # it has not changed, or cannot be had just now
            line, facts = dict(old), {**old["crawl"], "change": Change.FAILED if error else Change.UNCHANGED}
            facts |= {"sitemaps": outcome.sitemaps, "problem": error and error.message}
            facts["reach"] = int(facts["reach"] or outcome.been_public)
        if old and facts["file"] != _file_of(old) and _final(old) == old["url"]:
            with suppress(FileNotFoundError):
                os.unlink(self._folder / _file_of(old))
        self._journal.append(line := {**line, "crawl": facts})
        self._settle(found, line)
        yield item

    def _settle(self, found: FrontierEntry, line: Line) -> None:
        facts = line["crawl"]
        self._before.meet(line["url"])
        links = () if self._seeded else tuple(facts["links"])
        self._go_on(found, _final(line), links, tuple(facts["sitemaps"]), bool(facts["reach"]))
        self.counts[change := Change(facts["change"])] += 1
        self._report(change, line)

    def _write(self, line: dict[str, Any], old: Line | None) -> Change:
        """A page whose bytes differ and whose text does not keeps its file, and the digest that is in it."""
        page, path = line["page"], self._folder / _file_of(line)
        same = old is not None and all(old["page"][name] == page[name] for name in ("url", "title", "markdown"))
        if same and old is not None:
            page |= {name: old["page"][name] for name in ("body_sha256", "byte_count")}
        head = {"url": _final(line), "title": page["title"], "digest": page["body_sha256"]}
        # JSON's quoting is YAML's too, but for the characters that YAML takes as line breaks or does not allow.
        fields = "".join(
            f"{name}: {json.dumps(text, ensure_ascii=not (text or '').isprintable())}\n" for name, text in head.items()
        )
        content = f"---\n{fields}---\n\n{page['markdown']}\n".encode()
        if not (path.is_file() and path.read_bytes() == content):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(content)
        return Change.NEW if old is None else Change.UNCHANGED if same else Change.CHANGED

    def _say_so(self, refusal: Refused) -> None:
        self.runtime.call(self.how.call).report(refusal)


def _final(line: Line) -> str:
    return str(as_listed(str(unscrubbed(line["page"]["url"])))) if line["page"] else str(line["url"])


def _file_of(line: Line) -> str:
    """Worked out again, so that no index can name a file."""
    return file_name(URL.parse(_final(line)))

"""A crawl into a folder: a Markdown file for each page, and an index in the batch format.

A run appends to a second index, which takes the first one's place when the run is over. So a killed run resumes from
the second, and any run asks conditionally for the pages in the first.
"""

import json
import os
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
from ..reader.reader import Reader
from ..rules.credentials import Pairs
from ..rules.secrets import REDACTED
from .crawl import Crawl, CrawlOptions
from .frontier import FrontierEntry
from .index import Index, is_partial, leads_in, stored, url_in
from .item import BatchItem, failed_in_passing, item_for, key_for, key_of
from .jobs import Job, Leads, Outcome
from .journal import Journal, Line
from .names import file_name, is_name_of

INDEX, UNFINISHED = "index.jsonl", "index.unfinished.jsonl"
_UNCHECKED = "its file was kept unchecked: no page led to it this time, and its URL holds a secret, so it is not stored"


class Change(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    GONE = "gone"
    FAILED = "failed"
    SKIPPED = "skipped"  # it was refused, or has no text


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
            self._journal.drop(
                lambda line: failed_in_passing(line) or line["crawl"]["change"] == Change.FAILED or is_partial(line)
            )
            self._before, self._done = Index(earlier), Index(self._journal)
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
                if line["crawl"]["file"] and (url := url_in(line, self._bounds.start)):
                    self._frontier.add(
                        self._bounds.pages_among([url]), max(self._max_depth, 1), bool(line["crawl"]["reach"])
                    )
            return super().next_job()
        return job

    def finish(self) -> None:
        """A page that this run did not reach keeps its file and its line. One that no run can ask for is reported."""
        for line in self._before.unmet():
            if line["crawl"]["file"] and self._done.get(key_of(line)) is None:
                lost = not self.limit and REDACTED in line["url"] and url_in(line, self._bounds.start) is None
                facts = {"change": Change.SKIPPED, "problem": _UNCHECKED} if lost else {"change": Change.UNCHANGED}
                self._journal.append(line := {**line, "crawl": {**line["crawl"], **facts}})
                if lost:
                    self.counts[Change.SKIPPED] += 1
                    self._report(Change.SKIPPED, line)
        os.replace(self._folder / UNFINISHED, self._folder / INDEX)

    def release(self) -> None:
        self._before.close()
        self._done.close()
        self._held.close()

    def _is_done(self, found: FrontierEntry) -> bool:
        if (line := self._done.get(key_for(str(found.url)))) is not None:
            self._settle(found, line, leads_in(line, found.url))
        return line is not None

    def _validators(self, found: FrontierEntry) -> Pairs:
        line = self._before.get(key_for(str(found.url)))
        if not (line and line["crawl"]["file"]) or is_partial(line) or line["page"]["truncated"]:
            return ()
        page, file = line["page"], self._file_for(leads_in(line, found.url).final)
        # This release may read it better.
        if not ((self._folder / file).is_file() and page["engine"].endswith(f"pinned-http {__version__}")):
            return ()
        if self._secrets.json(line) != line:  # it was saved before one of today's secrets was named
            return ()
        pairs = ("If-None-Match", page["etag"]), ("If-Modified-Since", page["last_modified"])
        return tuple((name, value) for name, value in pairs if value and value.isprintable() and REDACTED not in value)

    def _finished(self, found: FrontierEntry, outcome: Outcome) -> Iterator[BatchItem]:
        url, error, leads = found.url, outcome.error, outcome.leads or Leads(found.url)
        item = item_for(self.counts.total(), str(url), self._secrets, outcome.page, error)
        line = item.to_dict()
        old = old if (old := self._before.get(key_of(line))) and old["crawl"]["file"] else None
        facts: dict[str, Any] = {"file": None, **stored(url, leads, self._secrets), "reach": int(outcome.been_public)}
        if outcome.page is not None and outcome.page.method is not Method.DESCRIPTION:
            facts |= {"file": self._file_for(leads.final), "change": self._write(line, old, leads.final)}
        elif old is None:
            facts["change"] = Change.FAILED if item.status == "error" else Change.SKIPPED
        elif error and (error.detail.get("status_code") in (404, 410) or error.reason == "outside_crawl"):
            facts["change"] = Change.GONE
        else:  # it has not changed, or cannot be had just now
            line, leads = dict(old), leads_in(old, url)._replace(sitemaps=leads.sitemaps)
            partial, reach = is_partial(old), int(old["crawl"]["reach"] or outcome.been_public)
            facts = {**old["crawl"], **stored(url, leads, self._secrets), "reach": reach}
            facts |= {"change": Change.FAILED if error else Change.UNCHANGED, "problem": error and error.message}
            facts["partial"] |= partial
        # The name is worked out again, so that no index can name a file to delete.
        if old and (had := old["crawl"]["file"]) != facts["file"] and is_name_of(had, url):
            with suppress(FileNotFoundError):
                os.unlink(self._folder / had)
        self._journal.append(line := {**line, "crawl": facts})
        self._settle(found, line, leads)
        yield item

    def _settle(self, found: FrontierEntry, line: Line, leads: Leads) -> None:
        self._before.meet(key_of(line))
        self._go_on(found, leads._replace(links=()) if self._seeded else leads, bool(line["crawl"]["reach"]))
        self.counts[change := Change(line["crawl"]["change"])] += 1
        self._report(change, line)

    def _file_for(self, url: URL) -> str:
        return file_name(url, self._secrets.concealed_in(url))

    def _write(self, line: dict[str, Any], old: Line | None, final: URL) -> Change:
        """A page whose bytes differ and whose text does not keeps its file, and the digest that is in it."""
        page, path = line["page"], self._folder / self._file_for(final)
        same = old is not None and all(old["page"][name] == page[name] for name in ("url", "title", "markdown"))
        if same and old is not None:
            page |= {name: old["page"][name] for name in ("body_sha256", "byte_count")}
        head = {"url": self._secrets.url(final), "title": page["title"], "digest": page["body_sha256"]}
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

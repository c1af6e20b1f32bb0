"""A batch whose URLs are all given by the caller."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice
from typing import NamedTuple

from pinned_http import URL, ConfigError, Refused

from ...fetch.calls import Call, Runtime
from ...fetch.steps import first_step
from ...reader.attempts import Attempts
from ...reader.reader import Reader
from ...reader.robots import Robots
from ...rules.redirects import Step
from ...rules.routes import without_anchor
from ..batch import Batch
from ..item import BatchItem, item_for
from ..jobs import Job, JobOptions, Outcome
from ..scheduler import BatchOptions

WINDOW = 10_000
_LARGEST_GROUP = 100  # so that an endless run of one URL is never held whole


@dataclass(frozen=True, slots=True, repr=False)
class PageJob:
    url: str

    async def perform(self, reader: Reader, call: Call, options: JobOptions) -> Outcome:
        async def before_hop(call: Call, hop: Step) -> None:
            if options.robots:
                await Robots(reader).require_allowed(call, hop)

        attempts = Attempts(reader, call, options.plan, before_hop=before_hop)
        fetched = await attempts.fetch(first_step(call, "GET", self.url))
        fetched.require_whole()
        return Outcome(replace(fetched.page, trace=call.trace()))


class _Listed(NamedTuple):
    place: int
    url: str


class ListBatch(Batch):
    """URLs that differ only in their anchor share one fetch, if they come while it waits or runs."""

    def __init__(self, runtime: Runtime, reader: Reader, urls: Iterable[str], options: BatchOptions) -> None:
        if isinstance(urls, str):
            raise ConfigError("read_many takes an iterable of URLs, not one URL")
        super().__init__(runtime, reader, WINDOW, options)
        self._groups = _in_groups(iter(urls))
        self._waiting: dict[str, list[_Listed]] = {}  # by the resource that is being fetched for them

    def next_job(self) -> Job | None:
        for resource, group in self._groups:
            if resource not in self._waiting:
                self._waiting[resource] = group
                return PageJob(group[0].url)
            self._waiting[resource] += group
            if len(self._waiting[resource]) >= WINDOW:
                break
        return None

    def items(self, job: Job, outcome: Outcome) -> Iterator[BatchItem]:
        for place, url in self._waiting.pop(resource_of(job.url)):
            yield item_for(place, url, self.runtime.secrets, outcome.page, outcome.error)


def _in_groups(urls: Iterator[str]) -> Iterator[tuple[str, list[_Listed]]]:
    """Yield each resource with the neighbouring URLs that ask for it."""
    numbered = (_Listed(place, str(url)) for place, url in enumerate(urls))
    for resource, run in groupby(numbered, lambda listed: resource_of(listed.url)):
        while group := list(islice(run, _LARGEST_GROUP)):
            yield resource, group


def resource_of(text: str) -> str:
    """Return the URL less its anchor. A route in the fragment is a page of its own."""
    try:
        return without_anchor(URL.parse(text).href)
    except Refused:
        return text

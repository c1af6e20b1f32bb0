"""`read`: one attempt, or several if the caller opts in. Each is vetted like any other request, and traced."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from pinned_http import URL, Error, Failed

from ..fetch.calls import Call, CallOptions, Runtime
from ..fetch.chain import BeforeHop
from ..fetch.steps import anonymous_step, first_step
from ..pages.document.body import ReadingOptions
from ..pages.document.media import Kind, kind_of
from ..pages.document.reading import HTML_METHODS, Method
from ..pages.options import ShapeOptions, reading_options
from ..pages.page import Page
from ..pages.verdicts.verdict import VerdictKind
from ..rules.forms import Params
from ..rules.redirects import Step
from ..rules.trace import Attempt
from .backends import Capability, capabilities, choose, dispatch
from .reader import Reader
from .received import DOWNLOADED, Fetched

Render = Literal["never", "always", "auto"]

_MAY_NEED_A_BROWSER = (VerdictKind.NEEDS_JAVASCRIPT, VerdictKind.EMPTY)
_NEVER_RENDERED = (Method.PDF_TEXT, Method.DOCUMENT, Method.DESCRIPTION)
_OF_A_BROWSER = frozenset({Capability.JAVASCRIPT, Capability.SCREENSHOT, Capability.REMOTE})


class PlanOptions(ShapeOptions, total=False):
    max_bytes: int | None
    success_selectors: Iterable[str]
    render: Render
    requires: Iterable[str]
    try_variants: bool


class ReadOptions(CallOptions, PlanOptions, total=False):
    params: Params | None
    headers: Mapping[str, str] | None


class Plan(NamedTuple):
    """How a page is to be read. It pickles."""

    reading: ReadingOptions
    needs: frozenset[Capability] = frozenset()
    render: Render = "never"
    try_variants: bool = False

    @classmethod
    def of(cls, options: PlanOptions, *, text_only: bool = False) -> "Plan":
        needs = capabilities(options.get("requires", ()))
        reading = reading_options(options, options.get("success_selectors", ()))
        screenshot = Capability.SCREENSHOT in needs
        reading = replace(reading, max_bytes=options.get("max_bytes"), screenshot=screenshot, text_only=text_only)
        return cls(reading, needs, options.get("render", "never"), options.get("try_variants", False))

    @property
    def all_needs(self) -> frozenset[Capability]:
        return self.needs | {Capability.JAVASCRIPT} if self.render == "always" else self.needs


async def read(
    runtime: Runtime, reader: Reader, url: str | URL, options: ReadOptions, *, text_only: bool = False
) -> Page:
    async with runtime.call(options) as call:
        attempts = Attempts(reader, call, Plan.of(options, text_only=text_only))
        step = first_step(call, "GET", url, {"params": options.get("params"), "headers": options.get("headers")})
        return replace((await attempts.fetch(step)).page, trace=call.trace())


def variants_of(url: URL) -> list[URL]:
    """With or without `www.`, and the mobile host. An address has none."""
    site = url.name.removeprefix("www.").removeprefix("m.")
    if "." not in site or ":" in site or site.rpartition(".")[2].isdigit():
        return []
    names = [name for name in (site, f"www.{site}", f"m.{site}") if name != url.name]
    return [URL.parse(f"{url.scheme}://{name}:{url.port}{url.target}") for name in names]


def _worth_a_variant(outcome: Fetched | Error) -> bool:
    if isinstance(outcome, Fetched):
        return not (outcome.page.verdict.ok or outcome.page.verdict.turned_away)
    return isinstance(outcome, Failed) and "verdict" not in outcome.detail and outcome.detail.get("status_code") != 304


def _may_be_no_page(rendered: Fetched | Error) -> bool:
    if isinstance(rendered, Error):
        return rendered.reason == DOWNLOADED
    return kind_of(rendered.headers.get("content-type", ""), b"") in (Kind.PDF, Kind.BINARY)


class Attempts:
    """A browser follows redirects by itself. So with `before_hop`, the client first finds the page."""

    def __init__(
        self, reader: Reader, call: Call, plan: Plan, *, before_hop: BeforeHop | None = None, any_status: bool = False
    ) -> None:
        self._reader = reader.insisting() if Capability.OUT_OF_PROCESS in plan.needs else reader
        self._call, self._plan, self._before_hop, self._any_status = call, plan, before_hop, any_status

    async def fetch(self, step: Step) -> Fetched:
        outcome = await self.read(step)
        # A refusal is final. So is being turned away: another name for the site would be a way round that.
        if self._plan.try_variants and _worth_a_variant(outcome):
            for variant in variants_of(step.url):
                other = await self.read(anonymous_step(self._call, variant)._replace(temporary=True))
                if isinstance(other, Fetched) and other.page.verdict.ok:
                    return other
        if isinstance(outcome, Error):
            if len(self._call.attempts) > 1:
                outcome.detail["attempts"] = self._call.trace()["attempts"]
            raise outcome
        return outcome

    async def read(self, step: Step) -> Fetched | Error:
        needs = self._plan.all_needs
        first = await self._attempt(step, needs - _OF_A_BROWSER if self._before_hop else needs)
        if needs & _OF_A_BROWSER and not self._before_hop and _may_be_no_page(first):
            # A browser downloads a document, or shows a viewer that has none of its text.
            plain = await self._attempt(step, needs - _OF_A_BROWSER)
            return plain if isinstance(plain, Fetched) and plain.page.method in _NEVER_RENDERED else first
        if not (isinstance(first, Fetched) and self._wants_a_browser(first)):
            return first
        # If an internal URL led out to this page, the call cannot go back there, so the browser starts here.
        led_out = self._call.trail.been_public and any(hop.internal for hop in self._call.hops)
        there = step._replace(url=first.url) if led_out or self._before_hop else step
        return await self._attempt(there, needs | {Capability.JAVASCRIPT})

    def _wants_a_browser(self, found: Fetched) -> bool:
        if found.page.renderer is not None or (found.cut and self._before_hop) or found.page.method in _NEVER_RENDERED:
            return False
        if self._plan.all_needs & _OF_A_BROWSER:
            return self._before_hop is not None and found.page.method in HTML_METHODS
        return self._plan.render == "auto" and found.page.verdict.kind in _MAY_NEED_A_BROWSER

    async def _attempt(self, step: Step, needs: frozenset[Capability]) -> Fetched | Error:
        attempt = Attempt(url=step.url.origin, backend="none", outcome="")
        self._call.attempts.append(attempt)
        reading = self._plan.reading
        if self._plan.all_needs & _OF_A_BROWSER:  # the client only finds the page, and the browser loads its sheets
            reading = replace(reading, styles=False)
        try:
            backend = choose(self._call.settings, needs)
            attempt["backend"] = backend.name
            found = await dispatch(
                backend, self._reader, self._call, step, reading, self._before_hop, any_status=self._any_status
            )
            if not self._any_status:
                found.require_2xx()
        except Error as error:
            attempt["outcome"] = error.reason
            self._call.report(error)
            return error
        attempt["outcome"] = found.page.verdict.kind.value
        return found

"""`read`: one attempt, or several if the caller opts in. Each is vetted like any other request, and traced."""

from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec.structs import replace

from pinned_http import URL, Error, Failed

from ..fetch.calls import Call, CallOptions, Runtime
from ..fetch.steps import anonymous_step, first_step
from ..pages.bodies import ShapeOptions, reading_options
from ..pages.page import Page, ReadingOptions, VerdictKind
from ..rules.forms import Params
from ..rules.redirects import Step
from ..rules.trace import Attempt
from .backends import Capability, capabilities, choose, dispatch
from .reader import Reader
from .received import Fetched

Render = Literal["never", "always", "auto"]

_MAY_NEED_A_BROWSER = (VerdictKind.NEEDS_JAVASCRIPT, VerdictKind.EMPTY)


class ReadOptions(CallOptions, ShapeOptions, total=False):
    params: Params | None
    headers: Mapping[str, str] | None
    max_bytes: int | None
    success_selectors: Iterable[str]
    render: Render
    requires: Iterable[str]
    try_variants: bool


async def read(runtime: Runtime, reader: Reader, url: str | URL, options: ReadOptions) -> Page:
    async with runtime.call(options) as call:
        needs = capabilities(options.get("requires", ()))
        reading = reading_options(options, options.get("success_selectors", ()))
        reading = replace(reading, max_bytes=options.get("max_bytes"), screenshot=Capability.SCREENSHOT in needs)
        attempts = Attempts(reader, call, reading, needs, options.get("render", "never"))
        step = first_step(call, "GET", url, {"params": options.get("params"), "headers": options.get("headers")})
        outcome = await attempts.read(step)
        # A refusal is final. So is being turned away: another name for the site would be a way round that.
        if options.get("try_variants") and _worth_a_variant(outcome):
            for variant in variants_of(step.url):
                if (
                    isinstance(other := await attempts.read(anonymous_step(call, variant)), Fetched)
                    and other.page.verdict.ok
                ):
                    outcome = other
                    break
        if isinstance(outcome, Error):
            if len(call.attempts) > 1:
                outcome.detail["attempts"] = call.trace()["attempts"]
            raise outcome
        return replace(outcome.page, trace=call.trace())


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
    return isinstance(outcome, Failed) and "verdict" not in outcome.detail


class Attempts:
    def __init__(
        self,
        reader: Reader,
        call: Call,
        reading: ReadingOptions,
        needs: frozenset[Capability],
        render: Render,
        *,
        any_status: bool = False,
    ) -> None:
        self._any_status = any_status
        self._reader = Reader(reader.workers, insists=True) if Capability.OUT_OF_PROCESS in needs else reader
        self._needs = needs | {Capability.JAVASCRIPT} if render == "always" else needs
        self._call, self._reading, self._escalate = call, reading, render == "auto"

    async def read(self, step: Step) -> Fetched | Error:
        first = await self._attempt(step, self._needs)
        plain = first if isinstance(first, Fetched) and first.page.renderer is None else None
        if self._escalate and plain and plain.page.verdict.kind in _MAY_NEED_A_BROWSER:
            # If an internal URL led out to this page, the call cannot go back there, so the browser starts here.
            led_out = self._call.trail.been_public and any(hop.internal for hop in self._call.hops)
            return await self._attempt(
                step._replace(url=plain.url) if led_out else step, self._needs | {Capability.JAVASCRIPT}
            )
        return first

    async def _attempt(self, step: Step, needs: frozenset[Capability]) -> Fetched | Error:
        attempt = Attempt(url=step.url.origin, backend="none", outcome="")
        self._call.attempts.append(attempt)
        try:
            backend = choose(self._call.settings, needs)
            attempt["backend"] = backend.name
            found = await dispatch(backend, self._reader, self._call, step, self._reading)
            if not self._any_status:
                found.require_2xx()
        except Error as error:
            attempt["outcome"] = error.reason
            self._call.report(error)
            return error
        attempt["outcome"] = found.page.verdict.kind.value
        return found

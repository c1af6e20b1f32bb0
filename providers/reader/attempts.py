"""`read`: one attempt, or several if the caller opts in. Each is vetted like any other request, and traced."""

from collections.abc import Iterable, Mapping
from typing import Literal, TypedDict

from msgspec.structs import replace

from pinned_http import URL, ConfigError, Deadline, Error, Failed

from ..fetch.chain import Fetcher
from ..fetch.events import Attempt, Call
from ..pages.bodies import checked
from ..pages.page import Page, VerdictKind, Wish
from ..rules.forms import Params
from ..rules.redirects import Step
from .backends import Capability, capabilities, choose, dispatch
from .retrieval import require_2xx

Render = Literal["never", "always", "auto"]


class ReadOptions(TypedDict, total=False):
    params: Params | None
    headers: Mapping[str, str] | None
    timeout: float | Deadline | None
    max_bytes: int | None
    success_selectors: Iterable[str]
    render: Render
    requires: Iterable[str]
    try_variants: bool


async def read(
    fetcher: Fetcher,
    url: str | URL,
    /,
    *,
    params: Params | None = None,
    headers: Mapping[str, str] | None = None,
    timeout: float | Deadline | None = None,
    max_bytes: int | None = None,
    success_selectors: Iterable[str] = (),
    render: Render = "never",
    requires: Iterable[str] = (),
    try_variants: bool = False,
) -> Page:
    if render not in ("never", "always", "auto"):
        raise ConfigError(f'render must be "never", "always" or "auto", not {render!r}')
    needs = capabilities(requires) | ({Capability.JAVASCRIPT} if render == "always" else set())
    wish = Wish(max_bytes, checked(success_selectors), Capability.SCREENSHOT in needs)
    with fetcher.call(timeout) as call:
        step = fetcher.step(call, "GET", url, params=params, headers=headers)
        reader = _Reader(fetcher, call, wish, needs, escalate=render == "auto")
        outcome = await reader.read(step)
        # A refusal is final. So is being turned away: another name for the site would be a way round that.
        if try_variants and _worth_a_variant(outcome):
            for variant in variants_of(step.url):
                if isinstance(other := await reader.read(fetcher.anonymous(variant)), Page) and other.verdict.ok:
                    outcome = other
                    break
        if isinstance(outcome, Error):
            if len(call.attempts) > 1:
                outcome.detail["attempts"] = call.trace()["attempts"]
            raise outcome
        return replace(outcome, trace=call.trace())


def variants_of(url: URL) -> list[URL]:
    """With or without `www.`, and the mobile host. An address has none."""
    site = url.name.removeprefix("www.").removeprefix("m.")
    if "." not in site or ":" in site or site.rpartition(".")[2].isdigit():
        return []
    names = [name for name in (site, f"www.{site}", f"m.{site}") if name != url.name]
    return [URL.parse(f"{url.scheme}://{name}:{url.port}{url.target}") for name in names]


def _worth_a_variant(outcome: Page | Error) -> bool:
    if isinstance(outcome, Page):
        return not (outcome.verdict.ok or outcome.verdict.turned_away)
    return isinstance(outcome, Failed) and "verdict" not in outcome.detail


class _Reader:
    def __init__(self, fetcher: Fetcher, call: Call, wish: Wish, needs: frozenset[Capability], *, escalate: bool):
        self._fetcher, self._call, self._wish, self._needs, self._escalate = fetcher, call, wish, needs, escalate

    async def read(self, step: Step) -> Page | Error:
        first = await self._attempt(step, self._needs)
        lacking = isinstance(first, Page) and first.verdict.kind in (VerdictKind.NEEDS_JAVASCRIPT, VerdictKind.EMPTY)
        if self._escalate and lacking and isinstance(first, Page) and first.renderer is None:
            return await self._attempt(step, self._needs | {Capability.JAVASCRIPT})
        return first

    async def _attempt(self, step: Step, needs: frozenset[Capability]) -> Page | Error:
        attempt = Attempt(url=step.url.origin, backend="none", outcome="")
        self._call.attempts.append(attempt)
        try:
            backend = choose(self._fetcher, needs)
            attempt["backend"] = backend.name
            page = await dispatch(backend, self._fetcher, self._call, step, self._wish)
            require_2xx(page)
        except Error as error:
            attempt["outcome"] = error.reason
            self._call.report(error)
            return error
        attempt["outcome"] = page.verdict.kind.value
        return page

"""The ways to get a page, chosen by what they can do. Whichever is chosen, the URL is vetted here first."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum

from pinned_http import ConfigError, Refused

from ..fetch.chain import Fetcher
from ..fetch.events import Call
from ..pages.page import Page, Wish
from ..rules.redirects import Step
from ..search import tavily
from . import browser
from .retrieval import fetch_body, page_with_receipt


class Capability(StrEnum):
    STATIC = "static"
    JAVASCRIPT = "javascript"
    SCREENSHOT = "screenshot"
    MARKDOWN = "markdown"
    LINKS = "links"


class Runs(StrEnum):
    IN_PROCESS = "in_process"
    OUT_OF_PROCESS = "out_of_process"


@dataclass(frozen=True, slots=True)
class Backend:
    name: str
    can: frozenset[Capability]
    runs: Runs
    missing: Callable[[Fetcher], str | None]  # the probe: what to install or set, or None if it is ready
    read: Callable[[Fetcher, Call, Step, Wish], Awaitable[Page]]
    only_by_name: bool = False  # it hands the URL to someone else, so it is never picked unasked


async def _read_locally(fetcher: Fetcher, call: Call, step: Step, wish: Wish) -> Page:
    body = await fetch_body(fetcher, call, step, max_bytes=wish.max_bytes, selectors=wish.selectors)
    return await page_with_receipt(fetcher, call, body)


_BASIC = frozenset({Capability.STATIC, Capability.MARKDOWN})
BACKENDS = [
    Backend("local", _BASIC | {Capability.LINKS}, Runs.IN_PROCESS, lambda _: None, _read_locally),
    Backend("browser", frozenset(Capability), Runs.OUT_OF_PROCESS, browser.missing, browser.read),
    Backend("tavily", _BASIC, Runs.OUT_OF_PROCESS, tavily.missing, tavily.read, only_by_name=True),
]


def capabilities(names: Iterable[str]) -> frozenset[Capability]:
    try:
        return frozenset(map(Capability, [names] if isinstance(names, str) else names))
    except ValueError as error:
        raise ConfigError(f"requires: {error}; choose from {', '.join(Capability)}") from None


def choose(fetcher: Fetcher, requires: frozenset[Capability], name: str | None = None) -> Backend:
    """The first that fits and is ready."""
    named = [backend for backend in BACKENDS if backend.name == name or (name is None and not backend.only_by_name)]
    if not named:
        remedy = f"set backend under [extract] to one of {', '.join(backend.name for backend in BACKENDS)}"
        raise Refused(f"the extract backend is {name!r}; {remedy}", reason="no_backend", remedy=remedy)
    remedies = []
    for backend in named:
        if requires <= backend.can:
            if (missing := backend.missing(fetcher)) is None:
                return backend
            remedies.append(missing)
    remedy = "; or ".join(remedies) or "require less"
    wanted = name or " and ".join(sorted(requires))
    raise Refused(f"no page backend is ready for {wanted}; {remedy}", reason="backend_unavailable", remedy=remedy)


async def dispatch(backend: Backend, fetcher: Fetcher, call: Call, step: Step, wish: Wish) -> Page:
    if backend.runs is Runs.OUT_OF_PROCESS:
        await fetcher.check(call, step.url)
        if step.credentialed or call.scrubber.finds(str(step.url)):
            remedy = "leave the credential out, or name a harmless header in forward_headers"
            message = f"a request that carries a credential is not handed to the {backend.name} backend; {remedy}"
            raise Refused(message, reason="credentialed_hand_off", remedy=remedy).at(step.url.origin)
    # In process, the client vets each hop itself. A look-up here would be a second one, which nothing is pinned to.
    return await backend.read(fetcher, call, step, wish)

"""The ways to get a page, chosen by what they can do. Whichever is chosen, the URL is vetted here first."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from pinned_http import ConfigError, Refused

from ..fetch.calls import Call
from ..fetch.chain import BeforeHop, check
from ..fetch.settings import Settings
from ..pages.document.body import ReadingOptions
from ..rules.redirects import Step
from . import hosted
from .browser import backend as browser
from .reader import Reader
from .received import Fetched
from .retrieval import fetch_page


class Capability(StrEnum):
    STATIC = "static"
    JAVASCRIPT = "javascript"
    SCREENSHOT = "screenshot"
    MARKDOWN = "markdown"
    LINKS = "links"
    OUT_OF_PROCESS = "out_of_process"
    REMOTE = "remote"


@dataclass(frozen=True, slots=True)
class Backend:
    name: str
    can: frozenset[Capability]
    missing: Callable[[Settings], str | None]  # the probe: what to install or set, or None if it is ready
    # It is handed the URL. The local backend has none, because it reads the bytes that the client fetches.
    read: Callable[[Reader, Call, Step, ReadingOptions], Awaitable[Fetched]] | None = None
    only_by_name: bool = False  # it hands the URL to someone else, so it is never picked unasked


_BASIC = frozenset({Capability.STATIC, Capability.MARKDOWN, Capability.OUT_OF_PROCESS})
BACKENDS = [
    Backend("local", _BASIC | {Capability.LINKS}, lambda _: None),
    Backend("browser", frozenset(Capability) - {Capability.REMOTE}, browser.missing, browser.read),
    Backend(browser.REMOTE, frozenset(Capability), browser.missing_for_remote, partial(browser.read, remote=True)),
    Backend("tavily", _BASIC, hosted.missing, hosted.read, only_by_name=True),
]


def capabilities(names: Iterable[str]) -> frozenset[Capability]:
    try:
        return frozenset(map(Capability, [names] if isinstance(names, str) else names))
    except ValueError as error:
        raise ConfigError(f"requires: {error}; choose from {', '.join(Capability)}") from None


def choose(settings: Settings, requires: frozenset[Capability], name: str | None = None) -> Backend:
    """The first that fits and is ready. Once a browser server is named, the local browser is never picked unasked."""
    unasked = "browser" if settings.browser_server else None if Capability.REMOTE in requires else browser.REMOTE
    named = [
        it for it in BACKENDS if it.name == name or not (name is not None or it.only_by_name or it.name == unasked)
    ]
    if not named:
        remedy = f"set backend under [extract] to one of {', '.join(backend.name for backend in BACKENDS)}"
        raise Refused(f"the extract backend is {name!r}", reason="no_backend").advise(remedy)
    remedies = []
    for backend in named:
        if requires <= backend.can:
            if (missing := backend.missing(settings)) is None:
                return backend
            remedies.append(missing)
    remedy = "; or ".join(remedies) or "require less"
    wanted = name or " and ".join(sorted(requires))
    raise Refused(f"no page backend is ready for {wanted}", reason="backend_unavailable").advise(remedy)


async def dispatch(
    backend: Backend, reader: Reader, call: Call, step: Step, reading: ReadingOptions,
    before_hop: BeforeHop | None = None, *, any_status: bool = False,
) -> Fetched:  # fmt: skip
    """Of a backend that fetches by itself, `before_hop` is told only where it ended, and only afterwards."""
    if backend.read is None:
        # The client vets each hop itself. A look-up here would be a second one, which nothing is pinned to.
        return await fetch_page(reader, call, step, reading, before_hop, any_status=any_status)
    if backend.only_by_name:  # a service elsewhere could not reach an internal host, and should not learn of it
        call.stay_public()
    await check(call, step.url)
    if step.credentialed or call.secrets.concealed_in(step.url):
        remedy = "leave the credential out, or name a harmless header in forward_headers"
        message = f"a request that carries a credential is not handed to the {backend.name} backend"
        raise Refused(message, reason="credentialed_hand_off").advise(remedy).at(step.url.origin)
    found = await backend.read(reader, call, step, reading)
    if before_hop is not None and (found.url.origin, found.url.target) != (step.url.origin, step.url.target):
        await before_hop(call, step._replace(url=found.url, temporary=True))
    return found

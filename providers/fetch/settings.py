"""A session's options as one checked value, from keywords, TOML or flags alike.

It pickles, so that a worker elsewhere can build the same session.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any, Self

from pinned_http import URL, AsyncNetwork, Headers, Hop, Network
from pinned_http.client.surface import ClientOptions, ClientSettings, basic_for, options

from ..rules.credentials import HostCredentials, Pairs, secrets_in
from ..rules.options import text, texts
from ..rules.secrets import Secrets
from .events import Event

Path = str | os.PathLike[str]

# The names under which backends keep their secrets. Run input cannot ask for them.
INSTANCE_CREDENTIAL = "search.web.instance_credential"
BACKEND_KEYS = ("BRAVE_API_KEY", "TAVILY_API_KEY")
_HOLD_SECRETS = ("credentials", "secrets", "conceal", "headers", "forward_headers")


class SessionOptions(ClientOptions, total=False):
    """The keywords that make a `Settings`."""

    network: Network | AsyncNetwork | None
    credentials: Mapping[str, Mapping[str, str]] | None
    secrets: Mapping[str, str] | None
    conceal: Iterable[str]
    headers: Mapping[str, str] | None
    forward_headers: Iterable[str]
    max_redirects: int
    timeout: float | None
    search: Mapping[str, Any] | None
    extract_backend: str
    browser_server: str | None
    ignore_robots: bool
    isolate: bool
    on_egress: Callable[[Hop], object] | None
    on_event: Callable[[Event], object] | None
    audit_file: Path | None


@dataclass(frozen=True, slots=True, repr=False)
class SearchSettings:
    """With no `backend`, an `instance_url` means SearXNG. With no `as_of`, ages count from the time of the search."""

    backend: str | None = None
    instance_url: str | None = None
    as_of: datetime | None = None


def _search(given: Mapping[str, object]) -> SearchSettings:
    import msgspec

    if unknown := set(given) - {each.name for each in fields(SearchSettings)}:
        raise ValueError(f"it has an unknown key, {min(unknown)}")
    try:
        return msgspec.convert(given, SearchSettings)
    except msgspec.ValidationError as error:
        raise ValueError(error) from None


def _timeout(seconds: float) -> float:
    return options.timeout(options.seconds(seconds))  # type: ignore[no-any-return]


def _browser_server(given: str) -> URL:
    if not re.match(r"(?i)wss?://", given := text(given).strip()) or re.search(r"[?&]proxy=", given):
        raise ValueError("write it like ws://browser.internal:3000/, with no proxy= in its query")
    return URL.parse(f"http{given[2:]}")


def _names(names: Iterable[str]) -> frozenset[str]:
    return frozenset(map(str.lower, texts(names)))


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Settings(ClientSettings):
    """A client's options, and those that a session adds."""

    credentials: HostCredentials = options.option(HostCredentials({}), HostCredentials)
    secrets: Mapping[str, str] = options.option(
        {}, lambda given: {ref: text(value).strip() for ref, value in dict(given).items()}
    )
    conceal: frozenset[str] = options.option(frozenset(), lambda given: frozenset(texts(given)))
    headers: Pairs = options.option((), lambda given: Headers.checked(given).pairs)
    forward_headers: frozenset[str] = options.option(frozenset(), _names)
    max_redirects: int = options.option(20, options.count)
    timeout: float | None = options.option(None, _timeout)
    search: SearchSettings = options.option(SearchSettings(), _search)
    extract_backend: str = options.option("local", text)
    browser_server: URL | None = options.option(None, _browser_server)
    ignore_robots: bool = options.option(False, options.flag)
    isolate: bool = options.option(True, options.flag)
    on_egress: Callable[[Hop], object] | None = options.option(None, options.function)
    on_event: Callable[[Event], object] | None = options.option(None, options.function)
    audit_file: Path | None = options.option(None, options.path)

    @classmethod
    def of(cls, given: Mapping[str, object], caller: str) -> Self:
        """The options that hold secrets are checked first, so that an error about any other can be scrubbed."""
        holding = super().of({name: given[name] for name in _HOLD_SECRETS if name in given}, caller)
        with holding.all_secrets().scrubbing():
            rest = super().of({name: given[name] for name in given if name not in _HOLD_SECRETS}, caller)
        return replace(rest, **{name: getattr(holding, name) for name in _HOLD_SECRETS})

    def backend_secret(self, ref: str) -> str:
        """From the session's secrets, else from the environment; empty if neither has it."""
        return self.secrets.get(ref) or os.environ.get(ref, "").strip()

    def all_secrets(self) -> Secrets:
        named = [*self.secrets.values(), *self.conceal, *(os.environ.get(ref, "").strip() for ref in BACKEND_KEYS)]
        named += [basic_for(url) for url in (self.proxy, self.browser_server) if url and (url.username or url.password)]
        named += map(str, self.client_cert[2:]) if isinstance(self.client_cert, tuple) else ()
        return Secrets([*named, *self.credentials.secret_values(), *secrets_in(self.headers, self.forward_headers)])

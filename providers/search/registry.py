"""Which backend the configuration names."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points

from pinned_http import ConfigError, Error, Failed, Refused, ResponseFormat

from ..fetch.settings import SearchSettings
from .brave import Brave
from .searxng import Searxng
from .tavily import Tavily
from .types import BackendReply, BackendRequest, HitPage, Query, SearchBackend

GROUP = "pinned_http.search"
_BUILT_IN: dict[str, SearchBackend] = {"searxng": Searxng(), "brave": Brave(), "tavily": Tavily()}


def configured(settings: SearchSettings) -> str:
    return (settings.backend or ("searxng" if settings.instance_url else "none")).strip().lower()


def backend_named(name: str) -> SearchBackend:
    if name == "none":
        remedy = (
            'under [search] in the configuration, set backend = "searxng" with an instance_url, '
            'or "brave" with BRAVE_API_KEY in the environment, or "tavily" with TAVILY_API_KEY'
        )
        raise Refused("no search backend is set up", reason="no_backend").advise(remedy)
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    installed = entry_points(group=GROUP)
    if name not in installed.names:
        raise ConfigError(
            f"no search backend is called {name!r}; there are {', '.join([*_BUILT_IN, *installed.names])}"
        )
    with _raising(ConfigError, f"the search backend {name} could not be loaded"):
        return _Installed(name, installed[name].load()())


class _Installed:
    """Someone else's backend. Whatever it raises becomes an `Error`."""

    def __init__(self, name: str, backend: SearchBackend) -> None:
        self._name, self._backend, self.base_url, self.secret = name, backend, backend.base_url, backend.secret

    def request(self, query: Query, secret: str) -> BackendRequest:
        with _raising(Failed, f"the {self._name} backend could not build its request"):
            return self._backend.request(query, secret)

    def parse(self, reply: BackendReply) -> HitPage:
        with _raising(ResponseFormat, f"the {self._name} backend could not read a reply of status {reply.status_code}"):
            page = self._backend.parse(reply)
            return HitPage(list(page.hits), bool(page.more), list(map(str, page.warnings)), float(page.pause))


@contextmanager
def _raising(kind: type[Error], message: str) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except Exception as error:  # its text is left out, because it may quote the reply or the key
        raise kind(f"{message}: it raised {type(error).__name__}") from None

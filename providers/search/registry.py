"""Which backend the configuration names."""

from importlib.metadata import entry_points
from typing import cast

from pinned_http import ConfigError, Refused

from ..fetch.settings import SearchSettings
from .brave import Brave
from .searxng import Searxng
from .tavily import Tavily
from .types import SearchBackend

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
        raise Refused(f"no search backend is set up; {remedy}", reason="no_backend", remedy=remedy)
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    installed = entry_points(group=GROUP)
    if name not in installed.names:
        raise ConfigError(
            f"no search backend is called {name!r}; there are {', '.join([*_BUILT_IN, *installed.names])}"
        )
    return cast(SearchBackend, installed[name].load()())

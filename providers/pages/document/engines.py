"""The name of an engine: the libraries that a page's text depends on, with their versions."""

from functools import cache

from pinned_http import __version__


def engine_of(*libraries: str) -> str:
    versions = [f"{name} {version_of(name)}" for name in libraries]
    return "; ".join([*versions, f"pinned-http {__version__}"])


@cache
def version_of(library: str) -> str:
    """A worker asks before it is confined, since it may then be unable to open the installer's records."""
    from importlib.metadata import version

    return version(library)

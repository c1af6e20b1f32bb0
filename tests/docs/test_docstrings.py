"""An editor has something to show for each public name, and for each public method and property of one."""

import inspect
from importlib import import_module

import pytest

ADAPTERS = "httpx httpx2 requests aiohttp urllib langchain otel".split()
MODULES = ["pinned_http", "pinned_providers"]
MODULES += [f"pinned_providers.{name}" for name in ("replay", "testing", "search", "sandbox")]
MODULES += [f"pinned_providers.integrations.{name}" for name in ADAPTERS]
# Calls return these, so users meet them without importing them.
RETURNED = {
    "fetch.streams": ["StreamResponse", "AsyncStreamResponse"],
    "fetch.downloads": ["Download"],
    "fetch.chain": ["Redirect"],
    "operations.verification": ["Verification"],
    "pages.page": ["Chunk", "Heading", "Link", "Metadata"],
    "reader.browser_sessions": ["Browser", "AsyncBrowser"],
    "search.types": ["SearchResult"],
}


def is_ours(thing):
    return str(getattr(thing, "__module__", "")).startswith("pinned_")


def has_its_own(kind):
    """A dataclass or a named tuple with no docstring is given its signature as one."""
    return bool(vars(kind).get("__doc__")) and not kind.__doc__.startswith(f"{kind.__name__}(")


def lacking(name, thing):
    if inspect.isfunction(thing) and not thing.__doc__:
        yield name
    if inspect.isclass(thing):
        if not has_its_own(thing):
            yield name
        members = {member for base in filter(is_ours, thing.__mro__) for member in vars(base) if member[0] != "_"}
        for member in sorted(members):
            value = getattr(thing, member)
            if (inspect.isroutine(value) or isinstance(value, property)) and not inspect.getdoc(value):
                yield f"{name}.{member}"


@pytest.mark.parametrize("module", MODULES)
def test_public_names(module):
    found = pytest.importorskip(module)
    assert [each for name in found.__all__ for each in lacking(name, getattr(found, name))] == []


@pytest.mark.parametrize("module", RETURNED)
def test_what_calls_return(module):
    found = import_module(f"pinned_providers.{module}")
    assert [each for name in RETURNED[module] for each in lacking(name, getattr(found, name))] == []

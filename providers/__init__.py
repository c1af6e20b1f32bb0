"""Everything above one hop. `__all__` is the public surface; each name loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .async_session import AsyncSession
    from .batch.item import BatchItem
    from .pages.bodies import extract
    from .pages.page import Page, Verdict
    from .responses import Response
    from .results import Result
    from .search.types import SearchResults
    from .session import Session, get, read
    from .verification import verify
else:
    _HOMES = {
        "AsyncSession": ".async_session", "BatchItem": ".batch.item", "Page": ".pages.page", "Response": ".responses",
        "Result": ".results", "SearchResults": ".search.types", "Session": ".session", "Verdict": ".pages.page",
        "extract": ".pages.bodies", "get": ".session", "read": ".session", "verify": ".verification",
    }  # fmt: skip

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)


__all__ = [
    "AsyncSession", "BatchItem", "Page", "Response", "Result", "SearchResults", "Session", "Verdict", "extract", "get",
    "read", "verify",
]  # fmt: skip

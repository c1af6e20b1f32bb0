"""Everything above one hop. `__all__` is the public surface; each name loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .batch.item import BatchItem
    from .batch.mirror.mirror import Mirror
    from .fetch.events import Event
    from .fetch.responses import Response
    from .operations.results import Result
    from .operations.verification import verify
    from .pages.page import Page
    from .pages.verdicts.verdict import Verdict
    from .search.types import SearchResults
    from .session.blocking import Session, get, read
    from .session.extraction import extract
    from .session.on_asyncio import AsyncSession
else:
    _HOMES = {
        "AsyncSession": ".session.on_asyncio", "BatchItem": ".batch.item", "Page": ".pages.page",
        "Response": ".fetch.responses", "Result": ".operations.results", "SearchResults": ".search.types",
        "Session": ".session.blocking", "Verdict": ".pages.verdicts.verdict", "extract": ".session.extraction",
        "Event": ".fetch.events", "get": ".session.blocking", "read": ".session.blocking",
        "verify": ".operations.verification", "Mirror": ".batch.mirror.mirror",
    }  # fmt: skip

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)


__all__ = [
    "AsyncSession", "BatchItem", "Event", "Mirror", "Page", "Response", "Result", "SearchResults", "Session",
    "Verdict", "extract", "get", "read", "verify",
]  # fmt: skip

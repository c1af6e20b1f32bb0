"""Search. These names are for writing a backend, which joins through the entry-point group `pinned_http.search`."""

from .types import BackendReply, BackendRequest, Hit, HitPage, Query, SearchBackend

__all__ = ["BackendReply", "BackendRequest", "Hit", "HitPage", "Query", "SearchBackend"]

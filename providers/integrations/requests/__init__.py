"""`protect(requests.Session())` sends every hop through the guard."""

from .adapter import PinnedAdapter, protect

__all__ = ["PinnedAdapter", "protect"]

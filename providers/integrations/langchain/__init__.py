"""`PinnedLoader(urls)` gives LangChain documents of pages that were fetched under the guard."""

from .loader import PinnedLoader

__all__ = ["PinnedLoader"]

"""`build_opener()` gives a urllib opener that sends every hop through the guard. It works with `install_opener`."""

from .opener import build_opener

__all__ = ["build_opener"]

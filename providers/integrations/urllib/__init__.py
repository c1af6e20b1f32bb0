"""`build_opener()` gives a urllib opener that sends every hop through the guard. `install_guard()` guards them all."""

from .opener import build_opener
from .process import install_guard

__all__ = ["build_opener", "install_guard"]

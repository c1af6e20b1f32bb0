"""Confining a process. `Sandbox` is the public name, and loads on first use."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .box import Sandbox
else:

    def __getattr__(name):
        if name != "Sandbox":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .box import Sandbox

        return Sandbox


__all__ = ["Sandbox"]

"""Confining a process. `Sandbox` is the public name, and loads on first use."""

TYPE_CHECKING = False  # Speed: the first program in each sandbox imports this file, and `typing` would delay it

if TYPE_CHECKING:
    from .box import Sandbox
else:

    def __getattr__(name):
        if name != "Sandbox":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .box import Sandbox

        return Sandbox


__all__ = ["Sandbox"]

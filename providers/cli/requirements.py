"""Saying that a command needs an extra that is not installed, or another system."""

import sys
from importlib.util import find_spec

from pinned_http import ConfigError


def require_extra(extra: str, module: str) -> None:
    if find_spec(module) is None:
        raise ConfigError(f"this needs an extra; install pinned-http[{extra}]", reason="missing_extra")


def require_linux() -> None:
    from ..sandbox.outside.bubblewrap import cannot_contain, obstacle

    if sys.platform != "linux":
        raise cannot_contain(str(obstacle()))

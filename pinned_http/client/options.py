"""How an option is declared and checked."""

import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import field
from typing import Any, TypeVar

T = TypeVar("T")


def option(default: T, check: Callable[[Any], T]) -> T:
    """`check` gives the value as it is kept, or raises a `ValueError` that says what is wanted."""
    return field(default_factory=lambda: default, metadata={"check": check})


def instance_of(kind: Any, wanted: str) -> Callable[[Any], Any]:
    def check(value: object) -> object:
        if not isinstance(value, kind):
            raise ValueError(f"it must be {wanted}, not {type(value).__name__}")
        return value

    return check


def seconds(value: object) -> float:
    if not isinstance(value, int | float) or not value >= 0:
        raise ValueError(f"it must be a number of seconds, 0 or more, not {value!r}")
    return value


def count(value: object) -> int:
    if not isinstance(value, int) or value < 0:
        raise ValueError(f"it must be a whole number, 0 or more, not {value!r}")
    return value


flag, path = instance_of(int, "true or false"), instance_of(str | os.PathLike, "a path")


def require_known(given: Iterable[str], known: Collection[str], caller: str) -> None:
    for name in given:
        if name not in known:
            raise TypeError(f"{caller}() got an unexpected keyword argument {name!r}")

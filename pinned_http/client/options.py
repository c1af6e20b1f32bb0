"""How options are checked: a client's settings and a call's options alike.

A check returns the value as it is kept, or raises a `ValueError` that says what is wanted. It shows no text that it was
given, because that may be a secret in the wrong place.
"""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import field
from typing import Any, TypeVar

from ..deadline import Deadline
from ..errors import ConfigError, Refused
from ..guard.policy import Policy
from ..http1.headers import Headers, Pairs

T = TypeVar("T")
Check = Callable[[Any], Any]


def checked(given: Mapping[str, object], checks: Mapping[str, Check], caller: str) -> Any:
    """None stands for an option's default, and is left out. `caller` is the public name that took the options."""
    require_known(given, checks, caller)
    kept = {}
    for name, value in given.items():
        try:
            if value is not None:
                kept[name] = checks[name](value)
        except ConfigError:
            raise
        except (Refused, TypeError, ValueError) as error:
            raise ConfigError(f"{name}: {error}") from None
    return kept


def require_known(given: Iterable[str], known: Collection[str], caller: str) -> None:
    for name in given:
        if name not in known:
            raise TypeError(f"{caller}() got an unexpected keyword argument {name!r}")


def option(default: T, check: Callable[[Any], T]) -> T:
    """Declare a field of a settings class."""
    return field(default_factory=lambda: default, metadata={"check": check})


def such_that(fits: Callable[[Any], object], wanted: str) -> Check:
    def check(value: object) -> object:
        if not fits(value):
            shown = value if isinstance(value, int | float) else f"this {type(value).__name__}"
            raise ValueError(f"it must be {wanted}, and {shown} is not")
        return value

    return check


def pairs(fields: Any) -> Pairs:
    return (
        fields.pairs if isinstance(fields, Headers) else tuple((name, value) for name, value in Headers(fields).pairs)
    )


def as_it_is(value: T) -> T:
    """This is for a value that is checked where it is used."""
    return value


flag = such_that(lambda value: isinstance(value, int), "true or false")
count = such_that(lambda value: isinstance(value, int) and value >= 0, "a whole number, 0 or more")
length = such_that(lambda value: count(value) < 2**63, "a length that HTTP can carry")
seconds = such_that(lambda value: isinstance(value, int | float) and value >= 0, "a number of seconds, 0 or more")
path = such_that(lambda value: isinstance(value, str | os.PathLike), "a path")
policy = such_that(lambda value: isinstance(value, Policy), "a Policy")
function = such_that(callable, "a function")
timeout = such_that(lambda value: isinstance(value, Deadline) or seconds(value) > 0, "a number of seconds above 0")

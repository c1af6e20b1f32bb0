"""The check of every option that a call takes. An option means the same in each method that has it."""

from collections.abc import Iterable, Mapping
from functools import cache
from math import inf
from typing import Any, TypeVar

from pinned_http.client.surface import options as checks

T = TypeVar("T", bound=Mapping[str, object])

text = checks.such_that(lambda value: isinstance(value, str), "text")


def texts(given: Iterable[str]) -> tuple[str, ...]:
    """One text may be given in place of a list."""
    many = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    return tuple(map(text, given if many else [given]))


def _is_a_limit(value: object) -> bool:
    return isinstance(value, int | float) and value >= 1 and (value == inf or value % 1 == 0)


def _are_tags(value: object) -> bool:
    return isinstance(value, Mapping) and all(isinstance(name, str) for name in value)


_CHECKS: dict[str, checks.Check] = {
    "timeout": checks.timeout,
    "policy": checks.policy,
    "tags": checks.such_that(_are_tags, "a mapping whose keys are text"),
    "headers": checks.pairs,
    "body_length": checks.length,
    "sha256": text,
    "progress": checks.function,
    "pace": checks.such_that(lambda value: checks.seconds(value) < 86_400, "less than a day"),
    "executor": checks.such_that(lambda value: hasattr(value, "submit"), "an Executor"),
    "mirror": checks.such_that(lambda value: hasattr(value, "best_pages"), "a Mirror"),
    "render": checks.such_that(lambda value: value in ("never", "always", "auto"), '"never", "always" or "auto"'),
    **dict.fromkeys(("concurrency", "per_host"), checks.such_that(_is_a_limit, "a whole number, 1 or more")),
    **dict.fromkeys("max_bytes max_pages max_depth chunk_length".split(), checks.count),
    **dict.fromkeys(
        "follow_redirects idempotent try_variants whole_page images links styles ignore_robots".split(), checks.flag
    ),
    **dict.fromkeys("select drop success_selectors requires include exclude".split(), texts),
    # What is to be sent may come from a stranger, so a bad one is a refusal, made where the request is built.
    **dict.fromkeys("params auth data json files".split(), checks.as_it_is),
}


def checked(options: T, shape: Any, caller: str) -> T:
    """`shape` is the TypedDict that lists the keywords of `caller`. Those that are None are left out."""
    return checks.checked(options, _checks_of(shape), caller) if options else options


@cache
def _checks_of(shape: Any) -> dict[str, checks.Check]:
    return {name: _CHECKS[name] for name in shape.__optional_keys__}

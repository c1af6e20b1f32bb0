"""What a result says about the requests behind it."""

from typing import Any, NotRequired, TypedDict


class Attempt(TypedDict):
    url: str
    backend: str
    outcome: str


class Trace(TypedDict):
    endpoints_contacted: list[str]
    hops: list[dict[str, Any]]
    attempts: NotRequired[list[Attempt]]

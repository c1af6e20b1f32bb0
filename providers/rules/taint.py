"""Whatever came from the web says so."""

from typing import TypedDict


class Taint(TypedDict):
    trust: str
    source: str


def external(source: str) -> Taint:
    return {"trust": "external", "source": source}

"""A session's `search` option."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime

import msgspec


@dataclass(frozen=True, slots=True, repr=False)
class SearchSettings:
    """With no `backend`, an `instance_url` means SearXNG. With no `as_of`, ages count from the time of the search."""

    backend: str | None = None
    instance_url: str | None = None
    as_of: datetime | None = None


def search_settings(given: Mapping[str, object]) -> SearchSettings:
    if unknown := set(given) - {each.name for each in fields(SearchSettings)}:
        raise ValueError(f"it has an unknown key, {min(unknown)}")
    try:
        return msgspec.convert(given, SearchSettings)
    except msgspec.ValidationError as error:
        raise ValueError(error) from None

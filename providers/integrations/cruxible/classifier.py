"""Sorts a run's input into a bucket of Cruxible's vocabulary. None means that the input is not valid.

The built package holds a copy of this file, with absolute imports.
"""

import re
from collections.abc import Mapping
from dataclasses import asdict

from pinned_http import Refused

from ...operations.inputs import closed
from ...operations.web_fetch import FetchInput

_OPERATORS = re.compile(r'"|\s(AND|OR|NOT)\s|(^|\s)-\w|\b(site|filetype|intitle|inurl):')
_QUESTION = re.compile(r"(?is).*\?|(who|what|when|where|why|how|which|is|are|can|do|does)(\s+\S+){4,}")


def fetch_bucket(given: Mapping[str, object]) -> dict[str, str] | None:
    try:
        return asdict(closed(dict(given), FetchInput).bucket)
    except Refused:
        return None


def search_bucket(given: Mapping[str, object]) -> dict[str, str] | None:
    query, hours, limit = given.get("query"), given.get("max_age_hours"), given.get("limit", 10)
    if not (isinstance(query, str) and (query := query.strip()) and type(limit) is int and limit > 0):
        return None
    if hours is None:
        recency = "any_time"
    elif type(hours) is int and hours > 0:
        recency = "realtime" if hours <= 24 else "recent" if hours <= 90 * 24 else "any_time"
    else:
        return None
    form = "boolean" if _OPERATORS.search(query) else "natural_language" if _QUESTION.fullmatch(query) else "keyword"
    depth = "shallow" if limit <= 10 else "standard" if limit <= 50 else "deep"
    return {"query_form": form, "recency": recency, "result_depth": depth}

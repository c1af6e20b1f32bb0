"""A mark for a field whose type pydantic cannot describe, so that FastAPI can take our values as return types.

pydantic refuses the standard library's `TypedDict` before Python 3.12, and takes bytes to be text.
"""

from collections.abc import Mapping
from typing import Any

from pinned_http import Error


class AsJson:
    def __get_pydantic_core_schema__(self, _source: object, _handler: object) -> dict[str, Any]:
        serializer = {"type": "function-plain", "function": _as_json, "when_used": "json"}
        return {"type": "any", "serialization": serializer}


def _as_json(value: object) -> object:
    import msgspec

    if isinstance(value, Error):
        value = value.to_dict()
    return msgspec.to_builtins(dict(value) if isinstance(value, Mapping) else value)

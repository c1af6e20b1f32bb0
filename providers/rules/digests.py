"""The one spelling of a digest, and the one form of JSON that is digested."""

import hashlib
import unicodedata
from typing import Any


def digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def canonical_json(value: object) -> bytes:
    import json

    return json.dumps(canonical(value), sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def canonical(value: Any) -> Any:
    """Strings are NFC, and there are no floats: a whole one is an integer, and any other is text."""
    if isinstance(value, dict):
        return {canonical(key): canonical(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(canonical, value))
    if isinstance(value, float):
        return int(value) if value.is_integer() else str(value)
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value

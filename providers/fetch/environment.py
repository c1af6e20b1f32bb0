"""Secrets that are given in environment variables."""

import os

from pinned_http import ConfigError


def from_environment(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    # What is not shaped like a variable's name may be the secret itself, put here by mistake.
    shown = name if name.isidentifier() and name.isupper() else "named for a secret"
    raise ConfigError(f"the environment variable {shown} is not set, or is empty", reason="missing_secret")


def credentials_from_environment() -> dict[str, dict[str, str]]:
    """Host credentials in `WEB_FETCH_HEADERS`."""
    if not (given := os.environ.get("WEB_FETCH_HEADERS", "").strip()):
        return {}
    import msgspec

    try:
        return msgspec.json.decode(given, type=dict[str, dict[str, str]])
    except (msgspec.DecodeError, UnicodeError) as error:
        example = '{"api.example.com": {"Authorization": "Bearer ..."}}'
        raise ConfigError(f"WEB_FETCH_HEADERS must be JSON like {example}: {error}") from None

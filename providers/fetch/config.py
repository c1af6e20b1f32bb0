"""The TOML file that the command and `Session.from_config` read. An unknown key is an error, never ignored."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import cast

import msgspec

from pinned_http import ConfigError, Policy

from .settings import SearchSettings, SessionOptions


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    pass


class _FromEnvironment(_Table):
    env: str
    prefix: str = ""


_Secret = str | _FromEnvironment


class _Policy(_Table):
    allow_hosts: list[str] | None = None
    deny_hosts: list[str] = []
    deny_networks: list[str] = []


class _Extract(_Table):
    backend: str = "local"


class _File(_Table):
    timeout: float | None = None
    max_redirects: int | None = None
    resolve_ttl: float | None = None
    retries: int | None = None
    endpoint: str | None = None
    ca_file: str | None = None
    client_cert: str | tuple[str, str] | None = None
    audit_file: str | None = None
    ignore_robots: bool | None = None
    forward_headers: list[str] | None = None
    headers: dict[str, _Secret] = {}
    policy: _Policy = msgspec.field(default_factory=_Policy)
    credentials: dict[str, dict[str, _Secret]] = {}
    secrets: dict[str, _Secret] = {}
    search: SearchSettings = msgspec.field(default_factory=SearchSettings)
    extract: _Extract = msgspec.field(default_factory=_Extract)


def load_config(path: str | os.PathLike[str]) -> SessionOptions:
    """Paths in the file count from its folder."""
    try:
        file = msgspec.convert(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")), _File)
    except OSError as error:
        raise ConfigError(f"cannot read the configuration {path}: {error.strerror}") from None
    except UnicodeError:
        raise ConfigError(f"{path} is not UTF-8, as TOML must be; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from None
    except msgspec.ValidationError as error:
        dotted = "$.credentials" in str(error) or "$.secrets" in str(error)
        hint = '; a name with dots needs quotes, as in [credentials."api.example.com"]' if dotted else ""
        raise ConfigError(f"{path}: {error}{hint}") from None

    def beside(name: str) -> Path:
        return Path(path).absolute().parent / os.path.expanduser(name)

    options = msgspec.structs.asdict(file)
    cert = file.client_cert
    options.update(
        policy=Policy(**msgspec.structs.asdict(file.policy)),
        headers=_resolved(file.headers),
        credentials={host: _resolved(headers) for host, headers in file.credentials.items()},
        secrets=_resolved(file.secrets),
        search=msgspec.structs.asdict(file.search),
        extract_backend=options.pop("extract").backend,
        ca_file=beside(file.ca_file) if file.ca_file else None,
        audit_file=beside(file.audit_file) if file.audit_file else None,
        client_cert=tuple(map(beside, cert)) if isinstance(cert, tuple) else beside(cert) if cert else None,
    )
    return cast(SessionOptions, {name: value for name, value in options.items() if value is not None})


def from_environment(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    # What is not shaped like a variable's name may be the secret itself, put here by mistake.
    shown = name if name.isidentifier() and name.isupper() else "named for a secret"
    raise ConfigError(f"the environment variable {shown} is not set, or is empty", reason="missing_secret")


def credentials_from_environment() -> dict[str, dict[str, str]]:
    """Host credentials in `WEB_FETCH_HEADERS`."""
    try:
        return msgspec.json.decode(
            os.environ.get("WEB_FETCH_HEADERS", "").strip() or "{}", type=dict[str, dict[str, str]]
        )
    except (msgspec.DecodeError, UnicodeError) as error:
        example = '{"api.example.com": {"Authorization": "Bearer ..."}}'
        raise ConfigError(f"WEB_FETCH_HEADERS must be JSON like {example}: {error}") from None


def _resolved(table: Mapping[str, _Secret]) -> dict[str, str]:
    return {
        name: value if isinstance(value, str) else value.prefix + from_environment(value.env)
        for name, value in table.items()
    }

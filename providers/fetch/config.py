"""The TOML file that the command and `Session.from_config` read. An unknown key is an error, never ignored."""

import os
import tomllib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, cast

import msgspec

from pinned_http import ConfigError, Policy
from pinned_http.client.surface import CERTIFI, SYSTEM

from ..rules.credentials import is_secret
from .environment import from_environment
from .settings import SessionOptions

_IN_CODE_ONLY = {"network", "on_egress", "on_event", "extract_backend"}  # the last is `backend` under [extract]


_TOP_LEVEL = SessionOptions.__optional_keys__ - _IN_CODE_ONLY
_NAMED_BY_USERS = {"credentials": 2, "secrets": 1, "internal": 1}  # and how deep in each table its values stand
_USUAL_VALUES = {"credentials": (dict,), "secrets": (str, dict), "internal": (str, list)}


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
    https_only: bool = False


class _Extract(_Table):
    backend: str = "local"


class SandboxTable(_Table):
    """Only `pinned-http sandbox` heeds it."""

    allow_hosts: list[str] = []
    readable: list[str] = []
    writable: list[str] = []
    read_only: bool = False
    hide: list[str] = []
    env: list[str] = []
    allow_tcp: list[str] = []
    forward: list[int | str] = []
    publish: list[int] = []
    skills: list[str] = []
    placeholders: dict[str, list[str]] = {}


class _File(msgspec.Struct):
    """The keys that a file spells differently from code. The rest go to `Settings` as they are."""

    ca_file: str | None = None
    trust: list[str] | None = None
    client_cert: str | list[_Secret] | None = None
    proxy: _Secret | None = None
    browser_server: _Secret | None = None
    internal: dict[str, list[str] | str] | None = None
    audit_file: str | None = None
    conceal: list[_Secret] = []
    headers: dict[str, _Secret] = {}
    policy: _Policy = msgspec.field(default_factory=_Policy)
    credentials: dict[str, dict[str, _Secret]] = {}
    secrets: dict[str, _Secret] = {}

    extract: _Extract = msgspec.field(default_factory=_Extract)
    sandbox: SandboxTable = msgspec.field(default_factory=SandboxTable)


def _loaded(path: str | os.PathLike[str]) -> tuple[dict[str, Any], _File]:
    try:
        options = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        _refuse_strays(options, path)
        file = msgspec.convert(options, _File)
    except OSError as error:
        raise ConfigError(f"cannot read the configuration {path}: {error.strerror}") from None
    except UnicodeError:
        raise ConfigError(f"{path} is not UTF-8, as TOML must be; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from None
    except msgspec.ValidationError as error:
        dotted = any(_has_unquoted_dots(options.get(table), depth) for table, depth in _NAMED_BY_USERS.items())
        hint = '; a name with dots needs quotes, as in [credentials."api.example.com"]' if dotted else ""
        raise ConfigError(f"{path}: {error}{hint}") from None
    return options, file


def _beside(path: str | os.PathLike[str], name: _Secret) -> Path:
    return Path(path).absolute().parent / os.path.expanduser(_value(name))


def load_sandbox(path: str | os.PathLike[str]) -> SandboxTable:
    """Its paths are as they were written."""
    return _loaded(path)[1].sandbox


def load_config(path: str | os.PathLike[str]) -> SessionOptions:
    """Paths in the file count from its folder."""
    (options, file), beside = _loaded(path), partial(_beside, path)
    for table in ("extract", "sandbox"):
        options.pop(table, None)
    if unknown := set(options) - _TOP_LEVEL:
        tables = {"policy": _Policy, "sandbox": SandboxTable}
        homes = [f"[{name}]" for name, table in tables.items() if min(unknown) in table.__struct_fields__]
        hint = f"; move it below {' or '.join(homes)}" if homes else ""
        raise ConfigError(f"{path} has an unknown key, `{min(unknown)}`{hint}")
    cert = file.client_cert
    # A variable's value is a secret without its prefix, too.
    given = [*file.secrets.values(), *file.conceal]
    given += [
        text for each in (file.headers, *file.credentials.values()) for name, text in each.items() if is_secret(name)
    ]
    conceal = [from_environment(text.env) for text in given if isinstance(text, _FromEnvironment) and text.prefix]
    options.update(
        conceal=[*conceal, *map(_value, file.conceal)],
        policy=Policy(**msgspec.structs.asdict(file.policy)),
        headers=_resolved(file.headers),
        credentials={host: _resolved(headers) for host, headers in file.credentials.items()},
        secrets=_resolved(file.secrets),
        extract_backend=file.extract.backend,
        ca_file=beside(file.ca_file) if file.ca_file else None,
        audit_file=beside(file.audit_file) if file.audit_file else None,
        client_cert=beside(cert)
        if isinstance(cert, str)
        else cert and (*map(beside, cert[:2]), *map(_value, cert[2:])),
        trust=None
        if file.trust is None
        else [root if root in (CERTIFI, SYSTEM) else beside(root) for root in file.trust],
        proxy=file.proxy and _value(file.proxy),
        browser_server=file.browser_server and _value(file.browser_server),
    )
    return cast(SessionOptions, {name: value for name, value in options.items() if value is not None})


def overridden(from_file: SessionOptions, keywords: SessionOptions) -> SessionOptions:
    """A policy has several rules, and giving one of them must not lift the file's others."""
    options = from_file | keywords
    first, later = from_file["policy"] or Policy(), keywords.get("policy") or Policy()
    if isinstance(later, Policy):  # the session says what is wrong with anything else
        options["policy"] = Policy(
            first.allow_hosts if later.allow_hosts is None else later.allow_hosts,
            first.deny_hosts + later.deny_hosts,
            first.deny_networks + later.deny_networks,
            https_only=first.https_only or later.https_only,
        )
    return options


def _refuse_strays(options: Mapping[str, object], path: str | os.PathLike[str]) -> None:
    """In TOML, every line below a heading belongs to its table. A setting typed there would be sent, or be ignored."""
    tables = [(name, table) for name, table in options.items() if isinstance(table, dict)]
    tables += [
        (f'{name}."{host}"', each) for name, table in tables for host, each in table.items() if name == "credentials"
    ]
    for name, table in tables:
        for key, value in table.items() if isinstance(table, dict) else ():
            if place := _proper_place(name, key, value):
                meant = "; if it is a header, write it with a capital" * (
                    _holds_headers(name) and key.lower() != "proxy"
                )
                raise ConfigError(
                    f"{path}: `{key}` stands below [{name}], and so belongs to it; move it {place}{meant}"
                )


def _proper_place(table: str, key: str, value: object) -> str | None:
    if (table, key) == ("sandbox", "allow_hosts"):
        return None
    if key in _Policy.__struct_fields__ and table != "policy":
        return "below [policy]"
    if (
        key in ("readable", "writable", "allow_tcp", "publish", "skills")
        and table != "sandbox"
        and isinstance(value, list)
    ):
        return "below [sandbox]"
    if key in ("instance_url", "as_of") and table != "search":
        return "below [search]"
    if key == "backend" and _holds_headers(table):
        return "below [search] or [extract]"
    if _holds_headers(table):
        stray = key in _TOP_LEVEL or key.lower() == "proxy"
    elif table in _NAMED_BY_USERS and isinstance(value, _USUAL_VALUES[table]):
        # A secret or a host may really have a setting's name, so only what can be nothing else is refused.
        is_url = isinstance(value, str) and ("://" in value or "@" in value)
        stray = key in ("audit_file", "ca_file") or (key in ("proxy", "resolver", "browser_server") and is_url)
    else:
        stray = key in _TOP_LEVEL
    return "to the top of the file, above the first heading" if stray else None


def _holds_headers(table: str) -> bool:
    return table == "headers" or table.startswith("credentials.")


def _has_unquoted_dots(value: object, depth: int) -> bool:
    if not isinstance(value, dict):
        return False
    return "env" not in value if not depth else any(_has_unquoted_dots(each, depth - 1) for each in value.values())


def _resolved(table: Mapping[str, _Secret]) -> dict[str, str]:
    return {name: _value(given) for name, given in table.items()}


def _value(given: _Secret) -> str:
    return given if isinstance(given, str) else given.prefix + from_environment(given.env)

"""Setting up the proxy that a command runs behind: its record, its placeholders and its certificate authority."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pinned_http import ConfigError

from ...fetch.environment import from_environment
from ...fetch.events import Events
from ...fetch.settings import Settings
from ...proxy.environment import without_secrets
from ...proxy.options import ProxyOptions
from ...proxy.placeholders import Binding
from .auditor import Auditor


class ProxyFlags(NamedTuple):
    listen: str | None = None
    placeholders: Sequence[str] = ()
    placeholder_headers: Sequence[str] = ()
    bypass: Sequence[str] = ()
    max_connections: int = 1024
    idle: float = 300
    audit_paths: bool = False
    typed: Mapping[str, str] = {}  # the values of placeholders that are in no variable


def as_flags(placeholders: Mapping[str, Sequence[str]]) -> list[str]:
    return [f"{name}={','.join(hosts)}" for name, hosts in placeholders.items()]


class ProxySetup(NamedTuple):
    settings: Settings
    options: ProxyOptions
    environment: Mapping[str, str]  # the command's, less the secrets that the proxy knows of
    roots: Mapping[str, str] = {}  # the variables that make programs trust the proxy's own CA
    roots_folder: str | None = None
    keys_folder: str | None = None


@contextmanager
def proxy_setup(
    settings: Settings, flags: ProxyFlags, environment: Mapping[str, str], auditor: Auditor
) -> Iterator[ProxySetup]:
    if flags.placeholders and find_spec("cryptography") is None:
        raise ConfigError("placeholders need an extra; install pinned-http[proxy]", reason="missing_extra")
    bindings = _bindings(flags.placeholders, flags.typed)
    host, _, port = (flags.listen or "0").rpartition(":")
    if not (port.isdecimal() and int(port) < 65536):
        raise ConfigError("--listen takes HOST:PORT, or a port alone")
    secrets = settings.all_secrets().plus([_backend_key(settings), *(binding.secret for binding in bindings)])
    environment = without_secrets(environment, bindings, secrets)
    events = Events(None, None, auditor)
    options = ProxyOptions(
        on_decision=lambda decision: events.emit(decision.event(secrets, with_path=flags.audit_paths)),
        require_record=events.require_record,
        host=host.strip("[]") or "127.0.0.1", port=int(port), bindings=bindings, bypass=flags.bypass,
        credential_headers=flags.placeholder_headers, max_connections=flags.max_connections, idle=flags.idle,
    )  # fmt: skip
    if "PINNED_HTTP_PROXY_TOKEN" in os.environ:
        options = replace(options, token=from_environment("PINNED_HTTP_PROXY_TOKEN"))
    _make_room(2 * flags.max_connections + 256)
    if not bindings:
        yield ProxySetup(settings, options, environment)
        return
    from ...proxy.authority import Authority
    from ...proxy.roots import trusting

    with TemporaryDirectory(prefix="pinned-http-") as folder:
        os.chmod(folder, 0o711)  # so that a client run as another user can read the roots
        keys = os.path.join(folder, "keys")
        os.mkdir(keys, 0o700)
        authority = Authority(Path(keys))
        roots = trusting(authority.certificate, settings, environment, Path(folder))
        yield ProxySetup(settings, replace(options, authority=authority), environment, roots, folder, keys)


def _backend_key(settings: Settings) -> str:
    if not (settings.search.backend or settings.search.instance_url):  # Speed: the backends take a while to import
        return ""
    from ...search.registry import backend_named, configured

    name = configured(settings.search)
    ref = None if name == "none" else backend_named(name).secret
    return settings.backend_secret(ref) if ref else ""


def _bindings(placeholders: Sequence[str], typed: Mapping[str, str]) -> list[Binding]:
    hosts: dict[str, list[str]] = {}
    for name, equals, listed in (text.partition("=") for text in placeholders):
        if not equals:
            raise ConfigError("--placeholder takes ENV_NAME=HOST: the variable, and the host that its secret is for")
        hosts.setdefault(name, []).extend(host.strip() for host in listed.split(","))
    return [Binding.of(name, typed.get(name) or from_environment(name), listed) for name, listed in hosts.items()]


def _make_room(descriptors: int) -> None:
    """The usual soft limit of 1024 is too few: each tunnel takes two."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < descriptors:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors if hard < 0 else min(descriptors, hard), hard))

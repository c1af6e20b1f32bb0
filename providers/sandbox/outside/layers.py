"""Settings come in layers: the user's own file, the project's remembered ones, `--config`, and the flags."""

import os
from collections.abc import Callable, Iterable
from ipaddress import ip_address
from typing import Any, NamedTuple, cast

from pinned_http import URL, ConfigError, Policy

from ...fetch.settings import SessionOptions
from ...proxy.engines import Reach
from ..policy.options import SandboxOptions, checked, looks_like_a_pattern
from ..policy.plan import holds_any
from ..policy.ports import destinations, hosts_and_destinations, is_address
from .state import Project, homes

_TABLES = ("internal", "secrets", "credentials", "headers")  # a later file adds to these


class Layers(NamedTuple):
    proxy: SessionOptions
    sandbox: SandboxOptions
    files: list[str]


def layers_of(project: Project, config: str | None) -> Layers:
    """Return the settings of the files. No file is ever looked for in the project."""
    layers = Layers(SessionOptions(), SandboxOptions(), [])
    if os.path.lexists(project.users_file):
        layers = _with_file(layers, project.users_file, project.folder)
        layers = layers._replace(sandbox=_only_what_exists(layers.sandbox, project.users_file))
    if config is not None:
        layers = _with_file(layers, config, os.path.dirname(os.path.abspath(config)))
    return layers


def counted_from(folder: str, options: SandboxOptions) -> SandboxOptions:
    """Return the options with each path an absolute one."""

    def absolute(paths: Iterable[str]) -> list[str]:
        return [path and os.path.join(folder, os.path.expanduser(path)) for path in paths]

    forward = [each if _is_a_port(each) else absolute([str(each)])[0] for each in options.forward]
    return options._replace(
        readable=absolute(options.readable), writable=absolute(options.writable), hide=absolute(options.hide),
        skills=absolute(options.skills), forward=forward,
    )  # fmt: skip


def only_named_hosts(given: SessionOptions, options: SandboxOptions) -> SessionOptions:
    """A session with no allowlist reaches every public host. A sandbox with none reaches no host."""
    policy = given.get("policy") or Policy()
    allowed = [*(policy.allow_hosts or ()), *options.allow_hosts]
    return {**given, "policy": Policy(allowed, policy.deny_hosts, policy.deny_networks, https_only=policy.https_only)}


def reach_of(project: Project, options: SandboxOptions, allowed: Callable[[], Iterable[str]]) -> Callable[[], Reach]:
    """Return what tells, at any moment, which hosts have been allowed besides the policy's."""
    named = destinations(options.allow_tcp)
    known: dict[tuple[str, ...], Reach] = {}

    def reach() -> Reach:
        try:
            remembered = project.allowed()
        except ConfigError:  # it has been damaged since the start, and so opens nothing
            remembered = []
        entries = (*remembered, *allowed())
        if entries not in known:
            hosts, tcp = hosts_and_destinations(entries)
            known[entries] = Reach(hosts, (*named, *tcp))
        return known[entries]

    project.allowed()
    return reach


def require_allowable(project: Project, hosts: Iterable[str]) -> list[str]:
    """Refuse to remember hosts where that could have no effect. Return what more they may need."""
    if holds_any(project.folder, homes()) and not os.path.isdir(project.state):
        raise ConfigError(f"{project.folder} is no project; run this in the folder where the sandbox starts")
    policy, notes = layers_of(project, None).proxy.get("policy") or Policy(), []
    for host in hosts:
        if "*" in host:
            continue
        url = URL.parse(f"https://{host}")
        if policy.denies_host(url):
            raise ConfigError(f"{host} is in deny_hosts in {project.users_file}, and a deny rule wins")
        if is_address(url.name) and not ip_address(url.name).is_global:
            notes.append(f"{url.name} is no public address, so the sandbox also needs --internal {host}={url.name}")
    return notes


def _with_file(layers: Layers, path: str, paths_count_from: str) -> Layers:
    from ...fetch.config import load_config, load_sandbox, overridden

    table = load_sandbox(path)
    given: dict[str, Any] = {name: getattr(table, name) for name in table.__struct_fields__}
    given["forward"] = [each if _is_a_port(each) else os.path.expandvars(str(each)) for each in table.forward]
    try:
        sandbox = counted_from(paths_count_from, checked(SandboxOptions(**given)))
    except ConfigError as error:
        raise ConfigError(f"{path}: {error.message}") from None
    proxy = load_config(path)
    # A later allowlist would replace an earlier one. Here they add up.
    sandbox = sandbox.with_layer(SandboxOptions(allow_hosts=(proxy["policy"] or Policy()).allow_hosts or ()))
    if layers.files:
        earlier: dict[str, Any] = dict(layers.proxy)
        later: dict[str, Any] = dict(proxy)
        later |= {name: {**earlier.get(name, {}), **later.get(name, {})} for name in _TABLES}
        later["conceal"] = [*earlier["conceal"], *later["conceal"]]
        if "trust" in later or "ca_file" in later:
            later = {"trust": None, "ca_file": None, **later}
        proxy = overridden(layers.proxy, cast(SessionOptions, later))
    return Layers(proxy, layers.sandbox.with_layer(sandbox), [*layers.files, path])


def _only_what_exists(options: SandboxOptions, file: str) -> SandboxOptions:
    """The user's own file is for every project, and not each has a `.env` to hide."""

    def existing(paths: Iterable[str]) -> list[str]:
        found = []
        for path in paths:
            if os.path.exists(path):
                found.append(path)
            elif looks_like_a_pattern(path):  # it would hide nothing, in silence
                raise ConfigError(f"{file}: {path} does not exist, and patterns and variables are not expanded")
        return found

    return options._replace(
        readable=existing(options.readable),
        writable=existing(options.writable),
        hide=existing(options.hide),
        skills=existing(options.skills),
        forward=[each for each in options.forward if _is_a_port(each) or os.path.exists(each)],
    )


def _is_a_port(given: int | str) -> bool:
    """One with a host before it is none, and is refused later with better advice."""
    return str(given).isdigit() or (":" in str(given) and "/" not in str(given))

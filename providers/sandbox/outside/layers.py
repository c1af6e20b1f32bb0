"""Settings come in layers: the user's own file, the project's remembered ones, `--config`, and the flags."""

import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, cast

from pinned_http import ConfigError, Policy

from ...fetch.settings import SessionOptions
from ...proxy.engines import Reach
from ..policy.options import SandboxOptions
from ..policy.ports import destinations, hosts_and_destinations
from .state import Project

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
        # It is for every project, and not each has a `.env` to hide.
        layers = layers._replace(sandbox=_only_what_exists(layers.sandbox))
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


def _with_file(layers: Layers, path: str, paths_count_from: str) -> Layers:
    from ...fetch.config import load_config, load_sandbox, overridden

    table = load_sandbox(path)
    given: dict[str, Any] = {name: getattr(table, name) for name in table.__struct_fields__}
    given["forward"] = [each if _is_a_port(each) else os.path.expandvars(str(each)) for each in table.forward]
    sandbox = counted_from(paths_count_from, SandboxOptions(**given))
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


def _only_what_exists(options: SandboxOptions) -> SandboxOptions:
    return options._replace(
        readable=list(filter(os.path.exists, options.readable)),
        writable=list(filter(os.path.exists, options.writable)),
        hide=list(filter(os.path.exists, options.hide)),
        skills=list(filter(os.path.exists, options.skills)),
        forward=[each for each in options.forward if _is_a_port(each) or os.path.exists(each)],
    )


def _is_a_port(given: int | str) -> bool:
    """One with a host before it is none, and is refused later with better advice."""
    return str(given).isdigit() or (":" in str(given) and "/" not in str(given))

"""The options of a sandbox. The `[sandbox]` table, the flags and `Sandbox` all have these."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pinned_http import ConfigError

from .ports import checked_host, destinations, is_barred_for_http


class SandboxOptions(NamedTuple):
    """Its paths are absolute."""

    allow_hosts: Sequence[str] = ()
    readable: Sequence[str] = ()
    writable: Sequence[str] = ()
    read_only: bool = False
    hide: Sequence[str] = ()
    env: Sequence[str] = ()
    allow_tcp: Sequence[str] = ()
    forward: Sequence[int | str] = ()
    publish: Sequence[int | str] = ()
    skills: Sequence[str] = ()
    placeholders: Mapping[str, Sequence[str]] = {}

    def with_layer(self, later: "SandboxOptions") -> "SandboxOptions":
        """A later layer adds to the lists. It takes nothing from them, and cannot undo `read_only`."""
        names = dict.fromkeys([*self.placeholders, *later.placeholders])
        return SandboxOptions(
            allow_hosts=(*self.allow_hosts, *later.allow_hosts),
            readable=(*self.readable, *later.readable),
            writable=(*self.writable, *later.writable),
            read_only=self.read_only or later.read_only,
            hide=(*self.hide, *later.hide),
            env=(*self.env, *later.env),
            allow_tcp=(*self.allow_tcp, *later.allow_tcp),
            forward=(*self.forward, *later.forward),
            publish=(*self.publish, *later.publish),
            skills=(*self.skills, *later.skills),
            placeholders={
                name: (*self.placeholders.get(name, ()), *later.placeholders.get(name, ())) for name in names
            },
        )


def checked(options: SandboxOptions) -> SandboxOptions:
    """Refuse what could not work. `allow_hosts` takes whatever `pinned-http allow` does."""
    for name in options.env:
        if "=" in name:
            raise ConfigError(f"env takes a variable's name alone; set {name.partition('=')[0]} before you start")
        if not re.fullmatch(r"[^\s*?$,]+", name):
            raise ConfigError(f"env takes one variable's name to an entry, with no pattern, not {name!r}")
    destinations(options.allow_tcp)
    hosts = [checked_host(host) for host in options.allow_hosts]
    return options._replace(
        allow_hosts=[host for host in hosts if not is_barred_for_http(host)],
        allow_tcp=[*options.allow_tcp, *filter(is_barred_for_http, hosts)],
    )


def looks_like_a_pattern(path: str) -> bool:
    return any(sign in path for sign in "*?$")

"""The options of a sandbox. The `[sandbox]` table, the flags and `Sandbox` all have these."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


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

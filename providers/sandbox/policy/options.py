"""The options of a sandbox."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, kw_only=True)
class SandboxOptions:
    """What the operator has asked for, by flags and in the file together."""

    writable: Sequence[str] = ()
    hide: Sequence[str] = ()
    env: Sequence[str] = ()
    allow_tcp: Sequence[str] = ()
    forward: Sequence[int | str] = ()
    publish: Sequence[int | str] = ()
    skills: Sequence[str] = ()
    placeholders: Mapping[str, Sequence[str]] = field(default_factory=dict)

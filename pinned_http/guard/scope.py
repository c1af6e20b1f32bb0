"""What one call adds to its client's rules. It can only narrow them."""

from enum import IntEnum
from typing import NamedTuple

from ..errors import ConfigError
from .policy import Policy


class Reach(IntEnum):
    INSIDE_TOO = 0
    AFTER_PUBLIC = 1  # a public server has had a say in this URL
    PUBLIC_ONLY = 2  # as if no internal host had been named


class Scope(NamedTuple):
    policy: Policy | None = None
    reach: Reach = Reach.INSIDE_TOO

    @staticmethod
    def of(policy: object) -> "Scope":
        if policy is None:
            return ANYWHERE
        if not isinstance(policy, Policy):
            raise ConfigError(f"policy must be a Policy, not {type(policy).__name__}")
        return Scope(policy)

    def after(self, internal: bool) -> "Scope":
        """For whatever follows from a reply. A chain that has been at a public origin never goes inside."""
        return self if internal or self.reach else Scope(self.policy, Reach.AFTER_PUBLIC)


ANYWHERE = Scope()

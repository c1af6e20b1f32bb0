"""What one call adds to its client's rules. It can only narrow them."""

from typing import NamedTuple

from ..errors import ConfigError
from .policy import Policy


class Scope(NamedTuple):
    policy: Policy | None = None
    public_only: bool = False  # as if no internal host had been named

    @staticmethod
    def of(policy: object) -> "Scope":
        if not isinstance(policy, Policy | None):
            raise ConfigError(f"policy must be a Policy, not {type(policy).__name__}")
        return Scope(policy)

"""What one call adds to its client's rules. It can only narrow them."""

from typing import NamedTuple

from .policy import Policy


class Scope(NamedTuple):
    policy: Policy | None = None
    public_only: bool = False  # as if no internal host had been named
    loopback_only: bool = False  # for a credential over plain http, under a policy that is https_only

"""What the launcher tells the first program inside. Every path is a real one."""

from typing import NamedTuple

FILE, DOOR = "orders", "door"


class Orders(NamedTuple):
    folder: str  # the launcher's own
    directory: str  # to start in
    has_own_devices: bool
    read_only: list[str]
    hidden: dict[str, bool]
    files: dict[str, bytes]
    pinned: list[str]
    addresses: list[str]  # that its loopback is to have besides its own
    listeners: list[tuple[str, int]]
    sockets: list[str]
    strict: bool

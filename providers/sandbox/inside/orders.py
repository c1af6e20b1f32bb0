"""What the launcher tells the first program inside, and asks of the keeper. Every path is a real one."""

# Speed: importing `typing` would add a tenth to a sandbox's start. Give the fields by name, and send `vars` of them.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
    from typing import NamedTuple as Record
else:
    from types import SimpleNamespace as Record

FILE = "orders"
CONTROL_SOCKET = "control"  # over which the first program hands out its listeners, and is told to begin
PIECE = 32 * 1024  # the most bytes in one message on the control socket
# A request to the keeper is one of these, and its arguments.
NEW_SOCKET, NEW_LISTENER = "socket", "listener"


class HomeOrders(Record):
    mounted_at: str
    path: str  # where it is to be
    seeds: dict[str, bytes]
    mounts: list[str]  # these are below `path` now, and are to stay in sight
    links: dict[str, str]


class Orders(Record):
    folder: str  # the launcher's own
    directory: str  # to start in
    has_own_root: bool
    home: "dict[str, Any]"  # the fields of a HomeOrders, if it has a private home
    temporary_folders: list[str]
    read_only: list[str]
    hidden: dict[str, bool]
    files: dict[str, bytes]
    diverted: dict[str, str]
    pinned: list[str]
    listeners: list[tuple[str, int]]
    sockets: list[str]
    bars_unix_sockets: bool

"""A reply's head, as a host library is given it."""

from typing import NamedTuple

from pinned_http.client.surface import Reply

from ...rules.credentials import Pairs

_CONTROLS = dict.fromkeys([*range(0x20), 0x7F], " ")


class Head(NamedTuple):
    """`version` and `phrase` are as the server wrote them."""

    version: str
    status: int
    phrase: str
    fields: Pairs

    @classmethod
    def of(cls, reply: Reply, *, without: tuple[str, ...] = ()) -> "Head":
        version, rest = reply.head.partition(b"\n")[0].decode("latin-1").split(maxsplit=1)
        fields = tuple(pair for pair in reply.headers.pairs if pair[0].lower() not in without)
        return cls(version.upper(), reply.status, rest[3:].translate(_CONTROLS).strip(), fields)

    def written(self) -> bytes:
        """For a library that has to parse it again. It has been checked, so it has only one reading."""
        lines = [f"{self.version} {self.status} {self.phrase}", *(f"{name}: {value}" for name, value in self.fields)]
        return "\r\n".join([*lines, "", ""]).encode("latin-1")

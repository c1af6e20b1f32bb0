"""How much of a chunked body h11 may be given at a time. Whether it is valid, and where it ends, h11 decides.

h11 matches a chunk's size line, and the trailers, in quadratic time. So it is given whole chunks whose size lines are
short, and beyond those only enough to find a line too long.
"""

import re

MAX_CHUNK_LINE = 8 * 1024  # a chunk's size line, or all the trailers

_SIZE_LINE = re.compile(rb"([0-9a-fA-F]++)[^\n]*+(?<=\r)\n")


class ChunkMeter:
    """It reads the sizes ahead of h11, only to choose how many bytes h11 gets. h11 still judges them all."""

    def __init__(self) -> None:
        self._rest_of_chunk, self._in_trailers = 0, False

    def allowance(self, held: bytes, fresh: bytes | bytearray) -> int:
        """Return how many of the `fresh` bytes h11 gets now. `held` is the unfinished line that h11 has already."""
        data, at = held + fresh, self._rest_of_chunk
        while at < len(data) and not self._in_trailers:
            if not (line := _SIZE_LINE.match(data, at, at + MAX_CHUNK_LINE + 1)):
                break
            if size := int(line[1], 16):
                at = line.end() + size + len(b"\r\n")
            else:
                self._in_trailers = True
        self._rest_of_chunk = max(at - len(data), 0)
        return min(len(data), at + MAX_CHUNK_LINE + 1) - len(held)

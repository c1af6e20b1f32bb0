import socket
import sys

import pytest

from conftest import SEALED


@pytest.mark.skipif(SEALED, reason="a sealed namespace needs no watch")
@pytest.mark.parametrize("event", ["socket.getaddrinfo", "socket.connect"])
def test_the_watch_stops_outside_traffic(event, outside_attempts):
    # The event alone is raised, so that nothing is sent even if the watch is broken.
    args = ("outside.example", 80, 0, 0, 0) if event == "socket.getaddrinfo" else (socket.socket, ("192.0.2.1", 80))
    with pytest.raises(OSError, match="may not reach"):
        sys.audit(event, *args)
    assert outside_attempts.pop().startswith(event)

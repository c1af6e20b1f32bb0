"""Networks for the tests of programs that use this library. Nothing here can reach beyond loopback."""

from .fake import FakeNetwork
from .loopback import LoopbackNetwork
from .script import CLOSE, RESET, Delay, SentRequest, reply

__all__ = ["CLOSE", "RESET", "Delay", "FakeNetwork", "LoopbackNetwork", "SentRequest", "reply"]

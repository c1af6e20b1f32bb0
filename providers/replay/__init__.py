"""Recording a run, and playing it back. Both are networks, so the guard, h11 and redirects run as always."""

from .player import ReplayMiss, ReplayNetwork
from .recorder import RecordingNetwork

__all__ = ["RecordingNetwork", "ReplayMiss", "ReplayNetwork"]

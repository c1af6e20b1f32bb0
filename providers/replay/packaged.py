"""The recordings that ship with the library, as the network for `fixture.invalid`."""

from functools import cache
from importlib.resources import files

from .matching import Parts
from .player import Player
from .recording import FORMAT, Recording, parse

PACKAGE = "pinned_providers.fixtures"


class _Packaged(Player):
    source = "packaged-recording"

    def _differences(self, recorded: Parts, sent: Parts) -> list[str]:
        """Headers that the recording lacks are let through, so that the fixtures work under any configuration."""
        return [part for part in super()._differences(recorded, sent) if part in recorded]


@cache
def packaged_network() -> Player:
    merged = Recording(format=FORMAT)
    for file in sorted(files(PACKAGE).iterdir(), key=lambda file: file.name):
        if file.name.endswith(".json") and file.name != "selftest.json":
            recording = parse(file.read_bytes(), file.name)
            merged.resolver.update(recording.resolver)
            merged.exchanges += recording.exchanges
            merged.clock += recording.clock
    return _Packaged(merged)

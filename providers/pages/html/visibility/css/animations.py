"""Where an element's animations leave it, and what they show on their way."""

from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import NamedTuple

from .declarations import ANIMATION_DEFAULTS, Style, block_of, seconds
from .stylesheet import Keyframe, keyframes_in
from .values import length

PATIENCE = 10  # seconds for which a person waits for an animation to end

_START, _END = frozenset({"from", "0%"}), frozenset({"to", "100%"})


class Keyframes:
    """Those of a page. Speed: a sheet may define a hundred animations, so each is read only when it is asked for."""

    def __init__(self, written: Mapping[str, str]) -> None:
        self._written = written
        self._read: dict[str, list[Keyframe]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._written

    def of(self, name: str) -> list[Keyframe]:
        if name not in self._read:
            self._read[name] = keyframes_in(self._written.get(name, ""))
        return self._read[name]


class _Animation(NamedTuple):
    name: str
    duration: str
    delay: str
    iterations: str
    direction: str
    fill: str
    play_state: str
    timeline: str

    @property
    def has_no_end(self) -> bool:
        """It repeats, or it waits for a script or for a scroll."""
        return self.iterations == "infinite" or self.play_state == "paused" or self.timeline not in ("auto", "none")


def at_rest(style: Style, keyframes: Keyframes) -> Style:
    """Return what the animations that have an end declare, once a person has waited for them."""
    resting: Style = {}
    for animation in _animations_of(style):
        if not animation.has_no_end:
            offsets = _resting_offsets(animation)
            for frame in keyframes.of(animation.name):
                if not offsets.isdisjoint(frame.offsets):
                    resting.update(block_of(frame.declarations).normal.longhands)
    return resting


def passing_styles(style: Style, keyframes: Keyframes) -> Iterator[Style]:
    """Yield the frames of the animations that have no end. A person may see any of them."""
    for animation in _animations_of(style):
        if animation.has_no_end:
            yield from frames_of(animation.name, keyframes)


def frames_of(name: str, keyframes: Keyframes) -> Iterator[Style]:
    for frame in keyframes.of(name):
        yield dict(block_of(frame.declarations).normal.longhands)


def names_in(value: str) -> list[str]:
    return [name for name in _listed(value) if name != "none"]


def _resting_offsets(animation: _Animation) -> frozenset[str]:
    count = length(animation.iterations) or 0
    delay = seconds(animation.delay) or 0
    first, last = _START, _END
    if animation.direction.endswith("reverse"):
        first, last = last, first
    if delay > PATIENCE:
        return first if animation.fill in ("backwards", "both") else frozenset()
    if delay + count * (seconds(animation.duration) or 0) > 10 * PATIENCE:  # it has hardly begun
        return first
    if animation.fill not in ("forwards", "both"):
        return frozenset()
    comes_back = animation.direction.startswith("alternate") and count % 2 == 0
    return first if comes_back else last


def _animations_of(style: Style) -> Iterator[_Animation]:
    """Each property is a list. That of the names counts, and the others repeat to match it."""
    names, *others = (_listed(style.get(f"animation-{name}", default)) for name, default in ANIMATION_DEFAULTS.items())
    for values in zip(names, *map(cycle, others), strict=False):
        yield _Animation(*values)


def _listed(value: str) -> list[str]:
    return [part.strip(" \"'") for part in value.split(",")]

"""Where an element's animations leave it, and what they show on their way."""

from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import NamedTuple

from .declarations import ANIMATION_DEFAULTS, Style, block_of, seconds
from .stylesheet import Keyframe
from .values import length

PATIENCE = 10  # seconds for which a person waits for an animation to end

Keyframes = Mapping[str, list[Keyframe]]  # by name

_START, _END = frozenset({"from", "0%"}), frozenset({"to", "100%"})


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
            for frame in keyframes.get(animation.name, ()):
                if not offsets.isdisjoint(frame.offsets):
                    resting.update(block_of(frame.declarations).normal.longhands)
    return resting


def passing_styles(style: Style, keyframes: Keyframes) -> Iterator[Style]:
    """Yield the frames of the animations that have no end. A person may see any of them."""
    for animation in _animations_of(style):
        if animation.has_no_end:
            yield from frames_of(animation.name, keyframes)


def frames_of(name: str, keyframes: Keyframes) -> Iterator[Style]:
    for frame in keyframes.get(name, ()):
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

"""The names that scripts give to an element once it has been clicked or scrolled to."""

from ...text_cache import cached_by_text

_STATES = frozenset(
    "active open opened show shown showing visible in on expanded current selected checked toggled loaded lazyloaded "
    "ready animate animated inview revealed reveal appear appeared entered state initialized done seen hydrated "
    "displayed faded intersecting unfolded".split()
)


@cached_by_text
def is_state(key: str) -> bool:
    """Judge a `.class` or an `[attribute`. An `#id` never is one."""
    if key.startswith("#"):
        return False
    return not _STATES.isdisjoint(key.lower().lstrip(".[").replace("_", "-").split("-"))

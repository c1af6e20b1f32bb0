"""In a manual every entry counts, however short or like its neighbours. So its region is kept, and not its blocks."""

from collections.abc import Mapping

import numpy as np

from ..tree import HEADINGS
from .measures import Floats, Mask, Measures
from .names import Within

_SOME_CODE = 0.003  # a share of the text
_NEARLY_ALL = 0.97
_OPENING_BLOCKS = 10  # A region's own title is among these.


def is_a_manual(page: Measures, keep: Mask, kinds: Mapping[str, float]) -> bool:
    """Much code makes a page one, unless the code is in people's posts. With none, the model must be surer."""
    coded = np.average(page.own["coded"], weights=keep * page.size)
    if coded > _SOME_CODE or page.tagged("pre", "dt").any():
        return bool(kinds["documentation"] + 3 * coded * (1 - kinds["forum"]) > 0.35)
    is_dated_or_shared = page.own["timed"].any() or page.own["passed_on"].any() or page.inside(Within.REMARKS).any()
    return kinds["documentation"] > 0.6 and not is_dated_or_shared


def whole_region(page: Measures, keep: Mask, chrome: Mask, chance: Floats) -> Mask:
    """Return the region that holds the kept blocks, less its menus and what readers or the site have added."""
    own = page.own
    core = page.region_of(keep * page.size, _NEARLY_ALL)
    region = _with_its_title(page, core, chrome)
    # A flag that the whole region has says nothing of a block in it.
    flags = page.within & ~page.layout.within[region]

    unwanted = chrome.copy()
    if core > 0:
        # A manual's own text has asides, and boxes that it calls sidebars. They are prose, where a menu is links.
        is_aside = (flags & (Within.NAV | Within.FOOTER | Within.DIALOG) == 0) & (own["linked"] + own["controls"] < 0.5)
        unwanted &= ~(is_aside & _blocks_in(page, core))
    is_added = flags & (Within.REMARKS | Within.TRIMMINGS | Within.FORM) > 0
    unwanted |= is_added & (chance < 0.1) & (own["coded"] == 0)

    is_text = page.tagged(*HEADINGS, "dt", "pre") | (own["linked"] <= 0.6) | (own["coded"] > 0.5) | (chance > 0.25)
    found: Mask = _blocks_in(page, region) & is_text & ~unwanted
    return found


def _blocks_in(page: Measures, box: int) -> Mask:
    blocks = np.zeros(len(page.size), bool)
    blocks[page.blocks_of(box)] = True
    return blocks


def _with_its_title(page: Measures, box: int, chrome: Mask) -> int:
    """Widen the box to the page's `main`, or else to the nearest box that holds the heading above it."""
    layout = page.layout
    end_of_opening = min(layout.starts[box] + _OPENING_BLOCKS, layout.ends[box])
    while box and layout.within[layout.parents[box]] & Within.MAIN:
        box = layout.parents[box]
    titles = np.flatnonzero((page.tagged("h1") & ~chrome)[:end_of_opening])
    if len(titles) == 0:
        return box
    while not layout.within[box] & Within.MAIN and layout.starts[box] > titles[-1]:
        box = layout.parents[box]
    return box

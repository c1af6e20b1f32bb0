"""In a manual every entry counts, however short or like its neighbours. So its region is kept, and not its blocks."""

from collections.abc import Mapping

import numpy as np

from ..tree import HEADINGS
from .context_features import region_of
from .features import Floats, Mask, Measures
from .layout import Within


def is_a_manual(page: Measures, keep: Mask, kinds: Mapping[str, float]) -> bool:
    """Much code makes a page one, unless the code is in people's posts. With none, the model must be surer."""
    coded = np.average(page.own["coded"], weights=keep * page.size)
    if coded > 0.003 or page.tagged("pre", "dt").any():
        return bool(kinds["documentation"] + 3 * coded * (1 - kinds["forum"]) > 0.35)
    is_dated_or_shared = page.own["timed"].any() or page.own["passed_on"].any() or (page.within & Within.REMARKS).any()
    return kinds["documentation"] > 0.6 and not is_dated_or_shared


def whole_region(page: Measures, keep: Mask, chrome: Mask, chance: Floats) -> Mask:
    """Return the region that holds the kept blocks, less its menus and what readers or the site have added."""
    own, core = page.own, region_of(page, keep * page.size, 0.97)
    region = _with_its_title(page, core, chrome)
    inside, in_core = (page.within_any(np.arange(len(page.starts)) == box) for box in (region, core))
    is_text = page.tagged(*HEADINGS, "dt", "pre") | (own["linked"] <= 0.6) | (own["coded"] > 0.5) | (chance > 0.25)
    around = page.within & ~page.layout.within[region]
    # A manual's own text has asides, and boxes that it calls sidebars. They are prose, where a menu is links.
    is_aside = (around & (Within.NAV | Within.FOOTER | Within.DIALOG) == 0) & (own["linked"] + own["controls"] < 0.5)
    added = (around & (Within.REMARKS | Within.TRIMMINGS | Within.FORM) > 0) & (chance < 0.1) & (own["coded"] == 0)
    titled = page.tagged("h1") & (own["in_title"] > 0.9) & ~chrome & (np.cumsum(keep) == 0)
    found: Mask = (inside & is_text & (~chrome | (is_aside & in_core & (core > 0))) & ~added) | titled
    return found


def _with_its_title(page: Measures, box: int, chrome: Mask) -> int:
    """Widen the box to the page's `main`, or else to the nearest box that holds the heading above it."""
    layout, opening = page.layout, min(page.starts[box] + 10, page.ends[box])
    while box and layout.within[layout.parents[box]] & Within.MAIN:
        box = layout.parents[box]
    titles = np.flatnonzero((page.tagged("h1") & ~chrome)[:opening])
    while len(titles) and not layout.within[box] & Within.MAIN and layout.starts[box] > titles[-1]:
        box = layout.parents[box]
    return box

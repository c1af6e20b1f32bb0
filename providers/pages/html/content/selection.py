"""Finding the main content of a page.

A page's chrome is what its site puts around every page: menus, margins and notices.
"""

from collections.abc import Callable

from ...document.reading import Method
from .layout import Places
from .measures import LONG_BLOCK, Mask, Measures
from .model import Judgement
from .names import Within
from .rules import Choice, chosen, operations_in
from .structures import structures_of

Judge = Callable[[Measures], Judgement]

SHORT_PAGE = 600  # characters outside the chrome. The model has seen few pages so short, and they are kept whole.
_NEXT_TO_NOTHING = 100
_LONGEST_BUTTON = 25
# Each kind of chrome, and the characters of prose that it may have even if the page has little else.
_CHROME = {Within.NAV: 400, Within.FOOTER: 400, Within.ASIDE: 400, Within.DIALOG: 400, Within.FURNITURE: 200}
_MOST_OF_THE_PROSE = 0.8


def chrome_of(page: Measures) -> Mask:
    """Blocks that the markup itself calls a menu, a margin or a notice. Markup that says so of most prose is wrong."""
    linked = page.own["linked"]
    prose = page.size * (1 - linked)
    chrome = page.inside(Within.HEADER) & ~page.inside(Within.MAIN | Within.ARTICLE) & (linked > 0.5)
    # A site's name is all one link, and a title is not.
    chrome &= ~page.tagged("h1") | (linked > 0.95)
    is_note = page.inside(Within.NOTE | Within.QUOTE)
    for flag, allowed in _CHROME.items():
        marked = page.inside(flag) & ~is_note
        if prose[marked].sum() < max(_MOST_OF_THE_PROSE * prose.sum(), allowed):
            chrome |= marked
    is_button = (page.own["controls"] > 0.9) & (page.size < _LONGEST_BUTTON)
    return chrome | is_button


def main_content(page: Measures, places: Places, chrome: Mask, judge: Judge) -> tuple[Choice, Method]:
    is_short = page.size[~chrome].sum() < SHORT_PAGE
    whole = Choice(~chrome | operations_in(page), []), Method.WHOLE_PAGE
    # Much prose in the chrome may be the content after all, under a wrong name.
    prose_in_chrome = chrome & (page.size > LONG_BLOCK) & (page.own["linked"] < 0.5)
    if is_short and page.size[prose_in_chrome].sum() < SHORT_PAGE:
        if chrome.all():
            return Choice(chrome, []), Method.WHOLE_PAGE
        if page.own["dated"].sum() < 2:  # Speed: it has no posts
            return whole
        posts = chosen(page, structures_of(page, places), chrome, judge(page)).posts
        return Choice(whole[0].keep, posts), Method.WHOLE_PAGE

    keep, posts = chosen(page, structures_of(page, places), chrome, judge(page))
    if is_short:
        keep |= ~chrome
    if page.size[keep].sum() < _NEXT_TO_NOTHING:
        return whole
    return Choice(keep, posts), Method.MAIN_CONTENT

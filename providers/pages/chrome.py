"""Removing what surrounds a page's content: scripts, controls, menus and notices. The rules know no site."""

import re
from dataclasses import dataclass
from functools import lru_cache

from lxml import etree
from lxml.html import HtmlElement

from .dom import BLOCKS, HEADINGS, words

_NOT_TEXT = "script style template svg iframe object canvas video audio select datalist textarea title".split()
_EMPTY = "embed source track input img meta link base".split()  # the parser may take what follows one to be inside it
_LANDMARKS = frozenset({"nav", "footer", "aside", "dialog"})
_ROLES = frozenset(
    "navigation banner contentinfo complementary dialog alertdialog menu menubar search tooltip listbox".split()
)
_NAMES = frozenset(
    "nav navbar navigation menu megamenu submenu subnav footer masthead topbar breadcrumb breadcrumbs sidebar dropdown "
    "flyout drawer modal popup popover dialog cookie cookies consent newsletter subscribe signup login social share "
    "sharing related recommended recommendations trending filter filters facet facets pagination toolbar tooltip "
    "copyright signature skip advertisement ads cart actions buttons".split()
)
# A class such as "tag-cookies" or "has-sidebar" says what an element is about or beside, not what it is.
_ABOUT = re.compile(r"(?<!\S)(?:category|tag|topic|has|with|without|no)[-_]\S*")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECTIONS = frozenset({"article", "main", "section", "blockquote"})
# Their names describe their subject, as in <dt id="filter">.
_CONTENT = HEADINGS | {"article", "dt", "dd", "tr", "td", "th"}


@dataclass(slots=True)
class _Weight:
    text: int = 0
    prose: int = 0  # the text outside links
    title: bool = False
    main: bool = False
    code: bool = False


def strip_scripts(body: HtmlElement) -> str:
    """Returns the text of the `noscript` elements that went too. One that outweighs the page is the page."""
    etree.strip_elements(body, *_NOT_TEXT, with_tail=False)
    etree.strip_tags(body, *_EMPTY)
    fallback = " ".join(words(element) for element in body.xpath(".//noscript[not(ancestor::noscript)]"))
    if len(fallback) > 300 and 2 * len(fallback) > len(words(body)):
        for element in body.iter("noscript"):
            element.tag = "div"
        return ""
    etree.strip_elements(body, "noscript", with_tail=False)
    return fallback


def names_of(element: HtmlElement) -> frozenset[str]:
    """The words of its class and id. An id made from the element's own heading is left out."""
    name, classes = element.get("id", ""), element.get("class", "")
    if name and any(child.tag in HEADINGS for child in element[:3]):
        name = ""
    return _split(f"{classes[:500]} {name[:100]}")


@lru_cache(maxsize=1024)
def _split(names: str) -> frozenset[str]:
    return frozenset(map(str.lower, _WORD.findall(_ABOUT.sub("", names))))


def strip_chrome(body: HtmlElement) -> None:
    """Nothing is removed that holds the page's title or most of its prose: markup is often wrong."""
    weights: dict[HtmlElement, _Weight] = {}
    _strip(body, weights, _weigh(body, weights, in_link=False), in_section=False)


def _weigh(element: HtmlElement, weights: dict[HtmlElement, _Weight], *, in_link: bool) -> _Weight:
    tag = element.tag
    in_link = in_link or tag == "a"
    weight = weights[element] = _Weight(main=tag == "main" or element.get("role") == "main", code=tag == "pre")
    own = len((element.text or "").strip())
    for child in element:
        inner = _weigh(child, weights, in_link=in_link)
        own += len((child.tail or "").strip())
        weight.text += inner.text
        weight.prose += inner.prose
        weight.title |= inner.title
        weight.main |= inner.main
        weight.code |= inner.code
    weight.text += own
    weight.prose += 0 if in_link else own
    weight.title |= tag == "h1" and weight.prose > 0
    return weight


def _strip(element: HtmlElement, weights: dict[HtmlElement, _Weight], page: _Weight, *, in_section: bool) -> None:
    for child in element:
        weight = weights[child]
        if child.tag in ("pre", "code"):
            continue
        if not weight.text:
            if child.tag in BLOCKS:
                del child[:]
        elif not (weight.main or weight.title or weight.code) and _is_chrome(child, weight, page, in_section):
            child.clear(keep_tail=True)
        else:
            _strip(child, weights, page, in_section=in_section or child.tag in _SECTIONS)


def _is_chrome(element: HtmlElement, weight: _Weight, page: _Weight, in_section: bool) -> bool:
    tag, role, parent = element.tag, element.get("role", ""), next(element.iterancestors()).tag
    if in_section and 2 * weight.text > page.text:
        return False
    if tag in _LANDMARKS or role in _ROLES:
        # Notes and attributions use the same elements as a page's margins.
        note = "note" in role or "note" in element.get("class", "") or parent == "blockquote"
        return weight.prose < 0.8 * page.prose and not note
    if 2 * weight.prose >= page.prose or tag in _CONTENT:
        return False
    if tag == "button":
        return weight.text < 25 and str(parent) not in _CONTENT
    names = names_of(element)
    if not in_section and (tag == "header" or "header" in names) and weight.text > 2 * weight.prose:
        return True
    # A word in a sentence stays, whatever its class.
    in_sentence = tag in ("a", "span") and parent == "p"
    return not in_sentence and not _NAMES.isdisjoint(names)

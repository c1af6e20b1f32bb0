"""A sheet's selectors, as the parser's library is asked to match them.

That library knows no pseudo-elements and no shadow trees, and cannot say what would match after a click. So a selector
is written anew for it. The keys that a selector needs are found too, so that most are never tried on a page.
"""

import re
from collections.abc import Sequence

from msgspec import Struct
from turbohtml import SelectorSyntaxError
from turbohtml.convert import css_specificity

from ...text_cache import cached_by_text
from ...tree import SHADOW_ROOT
from .states import is_state
from .stylesheet import STRING, TOO_COMPLEX, unescaped

MAX_PARTS = 64  # compounds in a row, or functions, in one selector

# Speed: its first class is `-`, `_`, letters, digits and all beyond ASCII, which compiles far sooner as a negation.
_NAME = r"(?:[^\0-,./:-@\[-^`{-\x7f]++|\\[0-9a-fA-F]{1,6}\s?|\\.)++"
_ATTRIBUTE = rf"\[\s*(?:\*?\|)?(?P<attribute>{_NAME})(?:{STRING}|\\.|[^\]\[])*+\]"
_ARGUMENTS = r"\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)"
_STRUCTURE = re.compile(rf"(?s){STRING}|\\.|[()\[\],]")
_ESCAPE_OR_ATTRIBUTE = re.compile(rf"(?s)\\.|{_ATTRIBUTE}")
_ONLY_ARGUMENT = re.compile(r"(?<!\\):(?:is|where)\(((?:[.#][a-zA-Z_][\w-]*+)++)\)")
_KEY = re.compile(rf"(?s)[.#\[]{_NAME}")
_TAG = re.compile(rf"(?s){_NAME}")
_COMPOUND = re.compile(r"(?s)(?:[^\s>+~\\]++|\\[0-9a-fA-F]{1,6}\s?|\\.)++")
_PSEUDO = re.compile(rf"(?s){STRING}|\\.|&|(?P<colons>::?)(?P<name>{_NAME})")
_HOST_OF = re.compile(rf"(?i):host({_ARGUMENTS})")
_STATEFUL = re.compile(rf"(?s)\\.|:not{_ARGUMENTS}|{_ATTRIBUTE}|(?P<class>\.{_NAME})|:(?P<pseudo>[\w-]++)(?!\()")
_PLAIN = re.compile(r"(?:[\w.#-]++[ >+]++)*+(?P<last>(?P<tag>[\w-]*+)[\w.#-]*+)", re.ASCII)
_VALID_COMPOUND = (
    r"(?:[a-z][a-z0-9]*+|(?=[.#][a-zA-Z_]))(?:[.#][a-zA-Z_][\w-]*+|:(?:hover|focus|active|visited|link)(?![\w-]))*+"
)
_VALID = rf"\s*+{_VALID_COMPOUND}(?:(?: ?[>+] ?| ){_VALID_COMPOUND})*+(?:::?(?:before|after))?\s*+"
_SURELY_VALID = re.compile(rf"{_VALID}(?:,{_VALID})*+", re.ASCII)
_PLAIN_KEY = re.compile(r"[.#][\w-]++")
_NUMBER_AS_NAME = re.compile(r"(?<!\\)[.#]-?[0-9]")  # the library takes this, and a browser does not

_NEVER, _ALWAYS = ":hover", ":not(:hover)"  # nothing is pointed at, and each weighs as much as any pseudo-class
_STAND_INS = {
    "scope": ":root", "host": SHADOW_ROOT, "open": "[open]", "-webkit-any": ":is", "-webkit-any-link": ":any-link",
    "placeholder-shown": "[placeholder]:not([value])",
    "defined": _ALWAYS,  # a page's scripts define its own elements
    **dict.fromkeys(("state", "host-context"), f"{_NEVER}:where"),
    **dict.fromkeys(
        "popover-open picture-in-picture valid invalid in-range out-of-range indeterminate -webkit-autofill "
        "-webkit-full-screen".split(),
        _NEVER,
    ),
}  # fmt: skip
_WITH_ONE_COLON = ("before", "after", "first-line", "first-letter")
_PSEUDO_ELEMENTS = re.compile(
    "before|after|first-line|first-letter|selection|placeholder|marker|backdrop|file-selector-button|cue|part|slotted|"
    "highlight|target-text|spelling-error|grammar-error|details-content|view-transition.*|scroll-.*|-webkit-.*"
)
# Nobody can point at, or tab to, an element that is hidden. The others can be brought about from outside it.
_BY_POINTING = frozenset("hover focus focus-within focus-visible active checked modal".split())
_FROM_OUTSIDE = frozenset({"target", "open", "popover-open"})

Specificity = tuple[int, int, int]


# Speed: thousands stay in the cache, and the garbage collector passes over these.
class Selector(Struct, frozen=True, gc=False):
    """One of a list. A key is `.class`, `#id`, `[attribute` or a tag, in lower case."""

    written: str
    outline: str  # without the arguments of functions, and with each test of an attribute as its key
    text: str  # for the library. Of a pseudo-element's selector, it matches the element that has it.
    pseudo_element: str
    keys: tuple[str, ...]  # that a page must have for it to match, without tags
    subject: tuple[str, ...]  # those of the element that it matches, with its tag
    walks: bool  # to test one element takes a walk over its siblings or its content


def selectors_in(written: str) -> list[Selector]:
    return [selector_of(part.strip()) for part in split(written)]


def keys_of_selector(written: str) -> Sequence[str]:
    """Speed: most selectors are ruled out by these, and need no more work."""
    if "(" in written or "[" in written or "\\" in written:
        return selector_of(written).keys
    return _KEY.findall(written.lower())


def is_valid(written: str) -> bool:
    """One selector that is not valid spoils its list, in a browser too."""
    if _SURELY_VALID.fullmatch(written):
        return True
    selectors = selectors_in(written)
    for selector in selectors:
        if _NUMBER_AS_NAME.search(selector.outline):
            return False
        if selector.pseudo_element and not _PSEUDO_ELEMENTS.fullmatch(selector.pseudo_element):
            return False
    try:
        return len(css_specificity(",".join([selector.text for selector in selectors]))) == len(selectors)
    except SelectorSyntaxError:
        return False


def specificity_of(selector: Selector) -> Specificity:
    """Its list must be valid."""
    return css_specificity(selector.text)[0]


def is_too_complex(selector: Selector) -> bool:
    if TOO_COMPLEX in selector.text or selector.text.count("(") > MAX_PARTS:
        return True
    return len(selector.outline) > MAX_PARTS and len(_COMPOUND.findall(selector.outline)) > MAX_PARTS


@cached_by_text
def in_any_state(written: str) -> str:
    """Return the text of a selector that matches as this one would, if all had been clicked and scrolled to."""
    last_compound = _start_of_last_compound(written)

    def without_state(found: re.Match[str]) -> str:
        if found["class"] and is_state(found["class"]):
            return _ALWAYS
        if found["attribute"]:
            name = found["attribute"].lower()
            if name == "open":
                return _ALWAYS
            if name == "aria-hidden" or is_state(name):
                return f"[{name}]"
        pseudo_class = (found["pseudo"] or "").lower()
        if pseudo_class in _FROM_OUTSIDE or (pseudo_class in _BY_POINTING and found.start() < last_compound):
            return _ALWAYS
        return found[0]

    return _for_the_library(_STATEFUL.sub(without_state, written))[0]


@cached_by_text
def selector_of(written: str) -> Selector:
    if plain := _PLAIN.fullmatch(written.lower()):  # Speed: most are only names and combinators
        keys = tuple(_PLAIN_KEY.findall(plain[0]))
        subject = tuple(_PLAIN_KEY.findall(plain["last"])) if plain.start("last") else keys
        return Selector(written, written, written, "", keys, subject + (plain["tag"],) * bool(plain["tag"]), False)
    text, pseudo_element = _for_the_library(written)
    outline = _outline_of(written)
    compounds = _COMPOUND.findall(outline) or [""]
    subject = keys_in(compounds[-1])
    keys = subject if len(compounds) == 1 else keys_in(outline)
    tag = _TAG.match(compounds[-1])
    if tag and "|" not in compounds[-1]:
        subject += (unescaped(tag[0]).lower(),)
    elif compounds[-1].startswith(":root"):
        subject += ("html",)
    return Selector(written, outline, text, pseudo_element, keys, subject, walks(text))


def walks(text: str) -> bool:
    return "~" in text or ":nth" in text or ":has" in text or "-of-type" in text


def keys_in(outline: str) -> tuple[str, ...]:
    if "\\" in outline:
        return tuple(unescaped(key).lower() for key in _KEY.findall(outline))
    return tuple(_KEY.findall(outline.lower()))


def _for_the_library(written: str) -> tuple[str, str]:
    """Return the selector of an element, and the name of the pseudo-element that followed it, if one did."""
    if ":" not in written and "&" not in written:
        return written, ""
    if _HOST_OF.search(written):
        written = _HOST_OF.sub(rf"{SHADOW_ROOT}:is(:is\1 > *)", written)
    text, at = "", 0
    for found in _PSEUDO.finditer(written):
        name = unescaped(found["name"] or "").lower()
        if found["colons"] == "::" or name in _WITH_ONE_COLON:
            text += written[at : found.start()]
            if not text or text[-1] in " >+~":
                text += "*"
            return text, name
        if found[0] == "&" or name in _STAND_INS:
            text += written[at : found.start()] + _STAND_INS[name or "scope"]
            at = found.end()
    return text + written[at:], ""


def _outline_of(selector: str) -> str:
    """Reduce each test of an attribute to its key, and take out the arguments of functions."""
    if "[" in selector:
        selector = _ESCAPE_OR_ATTRIBUTE.sub(_key_of_attribute, selector)
    if "(" not in selector:
        return selector
    selector = _ONLY_ARGUMENT.sub(r"\1", selector)  # what that asks for, the compound around it asks for too
    outline, at = "", 0
    for start, end in _outer_brackets(selector):
        outline += selector[at:start]
        at = end
    return outline + selector[at:]


def _key_of_attribute(found: re.Match[str]) -> str:
    return f"[{found['attribute']}" if found["attribute"] else found[0]


def _outer_brackets(selector: str) -> list[tuple[int, int]]:
    """Return where each pair of round brackets starts and ends that is inside no other."""
    pairs = []
    depth = start = 0
    for mark in _STRUCTURE.finditer(selector):
        if mark[0] == "(":
            depth += 1
            if depth == 1:
                start = mark.start()
        elif mark[0] == ")" and depth:
            depth -= 1
            if not depth:
                pairs.append((start, mark.end()))
    if depth:
        pairs.append((start, len(selector)))
    return pairs


def _start_of_last_compound(selector: str) -> int:
    characters = list(selector)
    for start, end in _outer_brackets(selector):
        characters[start:end] = "_" * (end - start)
    return max((found.start() for found in _COMPOUND.finditer("".join(characters))), default=0)


def split(written: str) -> list[str]:
    if "," not in written or not ("(" in written or "[" in written or "\\" in written):  # Speed: most lists are plain
        return written.split(",")
    parts = []
    depth = at = 0
    for mark in _STRUCTURE.finditer(written):
        if mark[0] in "([":
            depth += 1
        elif mark[0] in ")]":
            depth -= 1
        elif mark[0] == "," and not depth:
            parts.append(written[at : mark.start()])
            at = mark.end()
    return [*parts, written[at:]]

"""Selectors, tested against one element at a time.

cssselect is not used here. It lacks part of today's grammar, and the time that its XPath takes cannot be bounded.
"""

import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lxml.html import HtmlElement
from tinycss2.nth import parse_nth

from .budget import Budget, OverBudget
from .stylesheet import STRING, TOO_COMPLEX, unescaped
from .values import cached_by_text

MAX_DEPTH = 64  # compounds in a row, and functions inside one another

# The names that scripts give to an element once it has been clicked or scrolled to.
_STATES = frozenset(
    "active open opened show shown showing visible in on expanded current selected checked toggled loaded lazyloaded "
    "ready animate animated inview revealed reveal appear appeared entered state initialized done seen hydrated "
    "displayed faded intersecting unfolded".split()
)
# Speed: its first class is `-`, `_`, letters, digits and all beyond ASCII, which compiles far sooner as a negation.
_NAME = r"(?:[^\0-,./:-@\[-^`{-\x7f]++|\\[0-9a-fA-F]{1,6}\s?|\\.)++"
_IDENTIFIER = rf"(?!-?[0-9]){_NAME}"
_SIMPLE = re.compile(
    rf"(?s)(?P<sign>[.#]|::?|\*\||)(?P<name>{_IDENTIFIER}|\*|&)(?P<call>\()?|\[\s*(?:\*?\|)?(?P<attribute>{_NAME})\s*"
    rf"(?:(?P<operator>[~|^$*]?=)\s*(?P<value>{STRING}|{_IDENTIFIER})\s*(?P<case>[iIsS])?\s*)?\]"
)
_COMBINATOR = re.compile(r"\s*([>+~]?)\s*")
_STRUCTURE = re.compile(rf"(?s){STRING}|\\.|[(),]")
_KEY = re.compile(rf"(?s)[.#\[]{_NAME}")
_TAG = re.compile(rf"(?s){_NAME}")
_ATTRIBUTE = re.compile(rf"(?s)(\\.)|(\[)\s*(?:\*?\|)?({_NAME})(?:{STRING}|\\.|[^\]\[])*+\]")
_CLASS_BY_ATTRIBUTE = re.compile(r"""\[class~?=(["']?)([\w-]+)\1\]""")
_IN_USE = re.compile(r"(?<!\\):(?:hover|focus|active|visited)")
_ONLY_ARGUMENT = re.compile(r"(?<!\\):(?:is|where)\(([^(),\\]*+)\)")
_ARGUMENTS = re.compile(r"(?s)(\\.)|\((?:[^()\\]++|\\.)*+\)")
_COMPOUND = re.compile(r"(?s)(?:[^\s>+~\\]++|\\[0-9a-fA-F]{1,6}\s?|\\.)++")
_PART = re.compile(r"(?s)(?:[^,\\]++|\\.)++")
_PSEUDO_ELEMENT = re.compile(r"(?<!\\):(?::|before|after)")

_OPERATORS: dict[str, Callable[[str, str], bool]] = {
    "=": lambda value, wanted: value == wanted,
    "~=": lambda value, wanted: wanted in value.split(),
    "|=": lambda value, wanted: f"{value}-".startswith(f"{wanted}-"),
    "^=": lambda value, wanted: bool(wanted) and value.startswith(wanted),
    "$=": lambda value, wanted: bool(wanted) and value.endswith(wanted),
    "*=": lambda value, wanted: bool(wanted) and wanted in value,
}
_CONTROLS = ("input", "button", "select", "textarea", "fieldset", "option")
_STATIC_PSEUDO_CLASSES: dict[str, Callable[[HtmlElement], object]] = {
    **dict.fromkeys(("root", "scope"), lambda element: element.tag == "html"),
    **dict.fromkeys(("link", "any-link"), lambda element: element.tag == "a" and "href" in element.attrib),
    **{name: lambda element, name=name: name in element.attrib for name in ("checked", "disabled", "required", "open")},
    "enabled": lambda element: element.tag in _CONTROLS and "disabled" not in element.attrib,
    "empty": lambda element: not (len(element) or element.text),
    "host": lambda element: element.tag == "template",
    "read-only": lambda element: element.tag not in _CONTROLS,
    "defined": lambda _: True,
}  # fmt: skip
_INTERACTIVE = frozenset("hover focus focus-within focus-visible active target checked open popover-open modal".split())
_FALSE_AT_REST = _INTERACTIVE | frozenset(
    "visited valid invalid user-valid user-invalid optional indeterminate default placeholder-shown autofill in-range "
    "out-of-range read-write fullscreen state host-context picture-in-picture -webkit-autofill -webkit-any-link "
    "-webkit-full-screen".split()
)
_AS_NTH = {
    "first-child": ["nth-child"],
    "last-child": ["nth-last-child"],
    "only-child": ["nth-child", "nth-last-child"],
    "first-of-type": ["nth-of-type"],
    "last-of-type": ["nth-last-of-type"],
    "only-of-type": ["nth-of-type", "nth-last-of-type"],
}
# A specificity is its three counts in one integer. A tag counts 1.
_ID_SPECIFICITY = 1 << 40
_CLASS_SPECIFICITY = 1 << 20

Test = Callable[["Matcher", HtmlElement], object]


@dataclass(slots=True, eq=False)
class Selector:
    """One compound, and through `before` all that stands to its left."""

    tag: str | None = None
    tests: list[Test] = field(default_factory=list)
    combinator: str = ""
    before: "Selector | None" = None
    specificity: int = 0


class SelectorSummary(NamedTuple):
    """What an element must have for a selector to match, written as `.class`, `#id`, `[attribute` or a tag."""

    place: int  # in its list
    keys: list[str]  # of the element or its ancestors, without tags
    subject: list[str]
    needs_state: bool  # it needs a state that the page does not have yet


class _Invalid(Exception):
    pass


def summaries(selectors: str, present: Container[str]) -> Iterator[SelectorSummary]:
    """Sum up, without parsing them, the selectors of a list that could match on a page with these keys."""
    selectors = _simplified(selectors)
    is_escaped = "\\" in selectors
    parts = _PART.findall(selectors) if is_escaped else selectors.split(",")
    for place, part in enumerate(parts):
        named = _KEY.findall(part)
        if is_escaped:
            named = [unescaped(key) for key in named]
        keys = _present_keys(named, present)
        if keys is None or _PSEUDO_ELEMENT.search(part):
            continue
        compounds = _COMPOUND.findall(part)
        if not compounds:
            continue
        needs_state = len(keys) < len(named) or _IN_USE.search(part) is not None
        subject = [key for key in map(unescaped, _KEY.findall(compounds[-1])) if key in present]
        if "+" in part or "~" in part:  # the other keys may be a sibling's
            keys = subject.copy()
        tag = _tag_of(compounds[-1])
        if tag is not None:
            subject.append(tag)
        yield SelectorSummary(place, keys, subject, needs_state)


def _simplified(selectors: str) -> str:
    """Reduce each attribute test to its key, and take out the arguments of functions."""
    if "[" in selectors:
        if "\\" not in selectors:
            selectors = _CLASS_BY_ATTRIBUTE.sub(r".\2", selectors)
        selectors = _ATTRIBUTE.sub(lambda found: found[1] or f"[{found[3].lower()}", selectors)
    if "(" not in selectors:
        return selectors
    for _ in range(MAX_DEPTH):  # from the innermost brackets outwards
        simpler = _ONLY_ARGUMENT.sub(_unwrapped, selectors)
        if simpler == selectors:
            simpler = _ARGUMENTS.sub(r"\1", selectors)
        if simpler == selectors:
            break
        selectors = simpler
    return selectors


def _present_keys(named: list[str], present: Container[str]) -> list[str] | None:
    """Return those that the page has. It is `None` if it has none of them, or lacks one that is not a state."""
    keys = []
    for key in named:
        if key in present:
            keys.append(key)
        elif key[0] == "#" or not is_state(key):
            return None
    if named and not keys:
        return None
    return keys


def _tag_of(compound: str) -> str | None:
    tag = _TAG.match(compound)
    if tag and "|" not in compound:
        return unescaped(tag[0]).lower()
    if compound.startswith(":root"):
        return "html"
    if compound.startswith(":host"):
        return "template"
    return None


def _unwrapped(call: re.Match[str]) -> str:
    """What the one argument of `:is()` asks for, the compound around it asks for too."""
    argument = call[1].strip()
    if argument.startswith((".", "#", "[", ":")) and _COMPOUND.fullmatch(argument):
        return f":is{argument}"
    return f":is {argument}"


def specificity_of(key: str) -> int:
    return {"#": _ID_SPECIFICITY, ".": _CLASS_SPECIFICITY, "*": 0}.get(key[0], 1)


@cached_by_text
def is_state(name: str) -> bool:
    return not _STATES.isdisjoint(name.lower().lstrip(".[").replace("_", "-").split("-"))


def parse(selectors: str) -> list[Selector | None]:
    """One selector that is not valid spoils the list, as it does in a browser."""
    try:
        return [_complex(part, 0) for part in _parts(selectors, 0)[0]]
    except _Invalid:
        return []


def _parts(text: str, at: int) -> tuple[list[str], int]:
    """Split at commas, as far as the end or a closing bracket, and say where that is."""
    parts: list[str] = []
    depth = 0
    for mark in _STRUCTURE.finditer(text, at):
        if mark[0] == "(":
            depth += 1
        elif mark[0] == ")":
            depth -= 1
        if depth < 0:
            return [*parts, text[at : mark.start()]], mark.end()
        if mark[0] == "," and not depth:
            parts.append(text[at : mark.start()])
            at = mark.end()
    return [*parts, text[at:]], len(text)


def _complex(text: str, depth: int) -> Selector | None:
    """Parse compounds that are joined by combinators. Return `None` for the selector of a pseudo-element."""
    text = text.strip()
    selector = Selector()
    is_element = True
    at = 0
    while simple := _SIMPLE.match(text, at):
        if depth > MAX_DEPTH:
            raise OverBudget
        at = simple.end()
        arguments: list[str] = []
        if simple["call"]:
            arguments, at = _parts(text, at)
        is_element &= _add(selector, simple, arguments, depth + 1)
        if at == len(text):
            return selector if is_element else None
        combinator = _COMBINATOR.match(text, at)
        if combinator and combinator[0]:
            selector = Selector(combinator=combinator[1] or " ", before=selector, specificity=selector.specificity)
            at = combinator.end()
            depth += 1
    raise _Invalid


def _add(selector: Selector, simple: re.Match[str], arguments: list[str], depth: int) -> bool:
    """Add a simple selector to a compound. Return false if it is a pseudo-element."""
    sign = simple["sign"]
    name = unescaped(simple["name"] or "")
    if sign == "::" or (sign == ":" and name.lower() in ("before", "after", "first-line", "first-letter")):
        if name.startswith(("-moz-", "-ms-")):
            raise _Invalid
        return False
    if sign == ":" or name == "&":
        _add_pseudo_class(selector, name.lower() if sign else "root", arguments, depth)
    elif simple["attribute"] or sign == ".":
        selector.tests.append(_attribute_test(simple) if sign is None else _class_test(name))
        selector.specificity += _CLASS_SPECIFICITY
    elif sign == "#":
        selector.tests.append(lambda _, element: element.get("id") == name)
        selector.specificity += _ID_SPECIFICITY
    elif name != "*":
        selector.tag = name.lower()
        selector.specificity += 1
    return True


def _class_test(name: str) -> Test:
    names_state = is_state(name)

    def test(matcher: Matcher, element: HtmlElement) -> bool:
        classes = element.get("class", "")
        return (name in classes and name in matcher.classes(classes)) or (names_state and matcher.in_any_state)

    return test


def _attribute_test(simple: re.Match[str]) -> Test:
    name = unescaped(simple["attribute"]).lower()
    wanted = simple["value"] or ""
    wanted = unescaped(wanted[1:-1] if wanted.startswith(("'", '"')) else wanted)
    ignores_case = simple["case"] in ("i", "I") or name in ("type", "lang", "dir", "rel", "align")
    compare = _OPERATORS.get(simple["operator"])
    names_state = is_state(name)
    if name.startswith("{") or not name.isprintable():  # lxml refuses to look for these
        return lambda *_: False

    def test(matcher: Matcher, element: HtmlElement) -> bool:
        value = element.get(name)
        if matcher.in_any_state and (name == "open" or (value is not None and (names_state or name == "aria-hidden"))):
            return True
        if value is None or compare is None:
            return value is not None
        matcher.budget.spend(len(value) >> 6)
        return compare(value.lower(), wanted.lower()) if ignores_case else compare(value, wanted)

    return test


def _add_pseudo_class(selector: Selector, name: str, arguments: list[str], depth: int) -> None:
    specificity = _CLASS_SPECIFICITY
    if f":{name}" == TOO_COMPLEX:
        raise OverBudget
    if name in ("is", "where", "-webkit-any", "not", "has"):
        test, specificity = _has(arguments, depth) if name == "has" else _any_of(name, arguments, depth)
        selector.tests.append(test)
    elif name in _AS_NTH:
        selector.tests += [_nth_test(kind, ["1"], depth) for kind in _AS_NTH[name]]
    elif re.fullmatch("nth-(?:last-)?(?:child|of-type)", name):
        selector.tests.append(_nth_test(name, arguments, depth))
    elif name in ("lang", "dir"):
        selector.tests.append(_language_test(name, [each.strip(" \"'").lower() for each in arguments]))
    elif name in _STATIC_PSEUDO_CLASSES or name in _FALSE_AT_REST:
        selector.tests.append(_pseudo_class_test(name))
    else:
        raise _Invalid
    selector.specificity += specificity


def _pseudo_class_test(name: str) -> Test:
    holds_now = _STATIC_PSEUDO_CLASSES.get(name)
    is_interactive = name in _INTERACTIVE

    def test(matcher: Matcher, element: HtmlElement) -> bool:
        if holds_now and holds_now(element):
            return True
        return is_interactive and matcher.can_reach(name, element)

    return test


def _any_of(name: str, arguments: list[str], depth: int) -> tuple[Test, int]:
    choices: list[Selector] = []
    for argument in arguments:
        try:
            choices += filter(None, [_complex(argument, depth)])
        except _Invalid:
            if name == "not":  # the others forgive
                raise

    def test(matcher: Matcher, element: HtmlElement) -> bool:
        if name == "not":
            return not any(matcher.at_rest.matches(choice, element) for choice in choices)
        return any(matcher.matches(choice, element) for choice in choices)

    if name == "where":
        return test, 0
    return test, max((choice.specificity for choice in choices), default=0)


def _has(arguments: list[str], depth: int) -> tuple[Test, int]:
    paths = []
    specificity = 0
    for argument in map(str.strip, arguments):
        first = argument[0] if argument.startswith((">", "+", "~")) else " "
        selector = _complex(argument.removeprefix(first), depth)
        if selector is None:
            continue
        specificity = max(specificity, selector.specificity)
        # A selector is linked from right to left, and `:has()` walks from left to right.
        path = []
        while selector:
            path.append((selector.combinator or first, Selector(selector.tag, selector.tests)))
            selector = selector.before
        paths.append(path[::-1])
    return lambda matcher, element: any(matcher.matches_relative(path, element) for path in paths), specificity


def _nth_test(kind: str, arguments: list[str], depth: int) -> Test:
    formula, _, among = ",".join(arguments).partition(" of ")
    try:
        step, offset = parse_nth(formula[:100])
    except (TypeError, AttributeError, StopIteration, ValueError):
        raise _Invalid from None
    like = Selector(tests=[_any_of("is", _parts(among, 0)[0], depth)[0]]) if among else None

    def test(matcher: Matcher, element: HtmlElement) -> bool:
        places = matcher.places(element, like or (str(element.tag) if kind.endswith("type") else None))
        if element not in places:
            return False
        position = len(places) - places[element] if "last" in kind else places[element] + 1
        distance = position - offset
        if not step:
            return bool(distance == 0)
        return bool(distance % step == 0 and distance // step >= 0)

    return test


def _language_test(name: str, wanted: list[str]) -> Test:
    def test(matcher: Matcher, element: HtmlElement) -> bool:
        matcher.budget.spend(10 + len(wanted))
        given = (value for each in (element, *element.iterancestors()) if (value := each.get(name)))
        value = next(given, "ltr" if name == "dir" else "")[:40].lower()
        return any(f"{value}-".startswith(f"{each}-") for each in wanted)

    return test


class Matcher:
    """Matches selectors in the page at rest. Given such a matcher, it matches as if all had been clicked."""

    def __init__(self, budget: Budget, at_rest: "Matcher | None" = None, subject: HtmlElement | None = None) -> None:
        self.budget = budget
        self._at_rest = at_rest
        self.in_any_state = at_rest is not None
        self._subject = subject
        self._classes: dict[str, frozenset[str]] = at_rest._classes if at_rest else {}
        self._found: dict[tuple[Selector, HtmlElement], bool] = {}
        self._places: dict[tuple[HtmlElement, object], dict[HtmlElement, int]] = at_rest._places if at_rest else {}

    @property
    def at_rest(self) -> "Matcher":
        """Speed: a matcher that held itself would keep the page's tree alive until the garbage collector came."""
        return self._at_rest or self

    def matches(self, selector: Selector, element: HtmlElement) -> bool:
        self.budget.spend(1 + len(selector.tests))
        if selector.tag is not None and selector.tag != element.tag:
            return False
        for test in selector.tests:
            if not test(self, element):
                return False
        before = selector.before
        if before is None:
            return True
        step = HtmlElement.getparent if selector.combinator in " >" else HtmlElement.getprevious
        other = step(element)
        if selector.combinator in ">+":
            return other is not None and self.matches(before, other)
        # The answer holds for each element that is passed on the way, which keeps the work linear.
        passed = []
        while other is not None and (before, other) not in self._found:
            passed.append((before, other))
            if self.matches(before, other):
                self._found[before, other] = True
                break
            other = step(other)
        found = other is not None and self._found[before, other]
        self._found.update(dict.fromkeys(passed, found))
        return found

    def can_reach(self, state: str, element: HtmlElement) -> bool:
        """Nobody can point at, or tab to, the hidden element itself."""
        return self.in_any_state and (element is not self._subject or state in ("target", "open", "popover-open"))

    def classes(self, value: str) -> frozenset[str]:
        self.budget.left -= len(value) >> 8
        if value not in self._classes:
            self._classes[value] = frozenset(value.split())
        return self._classes[value]

    def matches_relative(self, path: list[tuple[str, Selector]], element: HtmlElement) -> bool:
        if not path:
            return True
        combinator, selector = path[0]
        if combinator == " ":
            others = element.iterdescendants()
        elif combinator == ">":
            others = element.iterchildren()
        else:
            others = element.itersiblings()
        for other in others:
            if self.matches(selector, other) and self.matches_relative(path[1:], other):
                return True
            if combinator == "+":
                break
        return False

    def places(self, element: HtmlElement, like: Selector | str | None) -> dict[HtmlElement, int]:
        """Number an element and its siblings, or only those with this tag or this selector."""
        parent = element.getparent()
        if parent is None:
            return {element: 0}
        if (parent, like) not in self._places:
            self.budget.spend(len(parent))
            if isinstance(like, Selector):
                row = [each for each in parent if self.at_rest.matches(like, each)]
            else:
                row = [each for each in parent if like is None or each.tag == like]
            self._places[parent, like] = {each: at for at, each in enumerate(row)}
        return self._places[parent, like]

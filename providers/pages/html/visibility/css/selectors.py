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
from .values import remembered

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
_FACTS: dict[str, Callable[[HtmlElement], object]] = {
    **dict.fromkeys(("root", "scope"), lambda element: element.tag == "html"),
    **dict.fromkeys(("link", "any-link"), lambda element: element.tag == "a" and "href" in element.attrib),
    **{name: lambda element, name=name: name in element.attrib for name in ("checked", "disabled", "required", "open")},
    "enabled": lambda element: element.tag in _CONTROLS and "disabled" not in element.attrib,
    "empty": lambda element: not (len(element) or element.text),
    "host": lambda element: element.tag == "template",
    "read-only": lambda element: element.tag not in _CONTROLS,
    "defined": lambda _: True,
}  # fmt: skip
_REACHED = frozenset("hover focus focus-within focus-visible active target checked open popover-open modal".split())
_NEVER = _REACHED | frozenset(
    "visited valid invalid user-valid user-invalid optional indeterminate default placeholder-shown autofill in-range "
    "out-of-range read-write fullscreen state host-context picture-in-picture -webkit-autofill -webkit-any-link "
    "-webkit-full-screen".split()
)
_PLACES = {
    f"{which}-{among}": [f"nth-{end}{among}" for end in ends]
    for which, ends in (("first", [""]), ("last", ["last-"]), ("only", ["", "last-"]))
    for among in ("child", "of-type")
}
_ID, _CLASS = 1 << 40, 1 << 20

Test = Callable[["Matcher", HtmlElement], object]


@dataclass(slots=True, eq=False)
class Selector:
    """One compound, and through `before` all that stands to its left."""

    tag: str | None = None
    tests: list[Test] = field(default_factory=list)
    combinator: str = ""
    before: "Selector | None" = None
    specificity: int = 0


class Sketch(NamedTuple):
    """What an element must have for a selector to match, written as `.class`, `#id`, `[attribute` or a tag."""

    place: int  # in its list
    keys: list[str]  # of the element or its ancestors, without tags
    subject: list[str]
    is_later: bool  # it needs a state that the page does not have yet


class _Invalid(Exception):
    pass


def sketches(selectors: str, present: Container[str]) -> Iterator[Sketch]:
    """Sketch, without parsing them, the selectors of a list that could match an element of a page with these keys."""
    if "[" in selectors:
        selectors = _CLASS_BY_ATTRIBUTE.sub(r".\2", selectors) if "\\" not in selectors else selectors
        selectors = _ATTRIBUTE.sub(lambda found: found[1] or f"[{found[3].lower()}", selectors)
    for _ in range(MAX_DEPTH if "(" in selectors else 0):
        before, selectors = selectors, _ONLY_ARGUMENT.sub(_unwrapped, selectors)
        if before == selectors and before == (selectors := _ARGUMENTS.sub(r"\1", selectors)):
            break
    escaped = "\\" in selectors
    for place, part in enumerate(_PART.findall(selectors) if escaped else selectors.split(",")):
        keys, named = [], _KEY.findall(part)
        for key in map(unescaped, named) if escaped else named:
            if key in present:
                keys.append(key)
            elif key[0] == "#" or not is_state(key):
                break
        else:
            if (keys or not named) and not _PSEUDO_ELEMENT.search(part) and (compounds := _COMPOUND.findall(part)):
                subject = [key for key in map(unescaped, _KEY.findall(compounds[-1])) if key in present]
                around = subject[:] if "+" in part or "~" in part else keys
                if (tag := _TAG.match(compounds[-1])) and "|" not in compounds[-1]:
                    subject.append(unescaped(tag[0]).lower())
                elif compounds[-1].startswith((":root", ":host")):
                    subject.append("html" if compounds[-1][1] == "r" else "template")
                yield Sketch(place, around, subject, len(keys) < len(named) or _IN_USE.search(part) is not None)


def _unwrapped(call: re.Match[str]) -> str:
    """What the one argument of `:is()` asks for, the compound around it asks for too."""
    argument = call[1].strip()
    joins = argument.startswith((".", "#", "[", ":")) and _COMPOUND.fullmatch(argument)
    return f":is{'' if joins else ' '}{argument}"


def specificity_of(key: str) -> int:
    return {"#": _ID, ".": _CLASS, "*": 0}.get(key[0], 1)


@remembered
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
    parts, depth = list[str](), 0
    for mark in _STRUCTURE.finditer(text, at):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if depth < 0:
            return [*parts, text[at : mark.start()]], mark.end()
        if mark[0] == "," and not depth:
            parts.append(text[at : mark.start()])
            at = mark.end()
    return [*parts, text[at:]], len(text)


def _complex(text: str, depth: int) -> Selector | None:
    """Return `None` for the selector of a pseudo-element."""
    text, selector, at, is_element = text.strip(), Selector(), 0, True
    while simple := _SIMPLE.match(text, at):
        if depth > MAX_DEPTH:
            raise OverBudget
        arguments, at = _parts(text, simple.end()) if simple["call"] else ([], simple.end())
        is_element &= _add(selector, simple, arguments, depth + 1)
        if at == len(text):
            return selector if is_element else None
        if (joint := _COMBINATOR.match(text, at)) and joint[0]:
            selector = Selector(combinator=joint[1] or " ", before=selector, specificity=selector.specificity)
            at, depth = joint.end(), depth + 1
    raise _Invalid


def _add(selector: Selector, simple: re.Match[str], arguments: list[str], depth: int) -> bool:
    """Add a simple selector to a compound. Return false if it is a pseudo-element."""
    sign, name = simple["sign"], unescaped(simple["name"] or "")
    if sign == "::" or (sign == ":" and name.lower() in ("before", "after", "first-line", "first-letter")):
        if name.startswith(("-moz-", "-ms-")):
            raise _Invalid
        return False
    if sign == ":" or name == "&":
        _add_pseudo_class(selector, name.lower() if sign else "root", arguments, depth)
    elif simple["attribute"] or sign == ".":
        selector.tests.append(_attribute_test(simple) if sign is None else _class_test(name))
        selector.specificity += _CLASS
    elif sign == "#":
        selector.tests.append(lambda _, element: element.get("id") == name)
        selector.specificity += _ID
    elif name != "*":
        selector.tag = name.lower()
        selector.specificity += 1
    return True


def _class_test(name: str) -> Test:
    switched = is_state(name)

    def test(matcher: Matcher, element: HtmlElement) -> bool:
        classes = element.get("class", "")
        return (name in classes and name in matcher.classes(classes)) or (switched and matcher.in_any_state)

    return test


def _attribute_test(simple: re.Match[str]) -> Test:
    name, wanted = unescaped(simple["attribute"]).lower(), simple["value"] or ""
    wanted = unescaped(wanted[1:-1] if wanted.startswith(("'", '"')) else wanted)
    folded = simple["case"] in ("i", "I") or name in ("type", "lang", "dir", "rel", "align")
    compare, switched = _OPERATORS.get(simple["operator"]), is_state(name)
    if name.startswith("{") or not name.isprintable():  # lxml refuses to look for these
        return lambda *_: False

    def test(matcher: Matcher, element: HtmlElement) -> bool:
        value = element.get(name)
        if matcher.in_any_state and (name == "open" or (value is not None and (switched or name == "aria-hidden"))):
            return True
        if value is None or compare is None:
            return value is not None
        matcher.budget.spend(len(value) >> 6)
        return compare(value.lower(), wanted.lower()) if folded else compare(value, wanted)

    return test


def _add_pseudo_class(selector: Selector, name: str, arguments: list[str], depth: int) -> None:
    specificity = _CLASS
    if f":{name}" == TOO_COMPLEX:
        raise OverBudget
    if name in ("is", "where", "-webkit-any", "not", "has"):
        test, specificity = _has(arguments, depth) if name == "has" else _any_of(name, arguments, depth)
        selector.tests.append(test)
    elif name in _PLACES:
        selector.tests += [_place_test(kind, ["1"], depth) for kind in _PLACES[name]]
    elif re.fullmatch("nth-(?:last-)?(?:child|of-type)", name):
        selector.tests.append(_place_test(name, arguments, depth))
    elif name in ("lang", "dir"):
        selector.tests.append(_language_test(name, [each.strip(" \"'").lower() for each in arguments]))
    elif name in _FACTS or name in _NEVER:
        fact, reached = _FACTS.get(name, lambda _: False), name in _REACHED
        selector.tests.append(lambda matcher, element: fact(element) or (reached and matcher.can_reach(name, element)))
    else:
        raise _Invalid
    selector.specificity += specificity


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

    return test, 0 if name == "where" else max((choice.specificity for choice in choices), default=0)


def _has(arguments: list[str], depth: int) -> tuple[Test, int]:
    paths, specificity = [], 0
    for argument in map(str.strip, arguments):
        first = argument[0] if argument.startswith((">", "+", "~")) else " "
        selector, path = _complex(argument.removeprefix(first), depth), []
        specificity = max(specificity, selector.specificity if selector else 0)
        while selector:
            path.append((selector.combinator or first, Selector(selector.tag, selector.tests)))
            selector = selector.before
        paths += [path[::-1]] if path else []
    return lambda matcher, element: any(matcher.leads_on(path, element) for path in paths), specificity


def _place_test(kind: str, arguments: list[str], depth: int) -> Test:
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
        distance = (len(places) - places[element] if "last" in kind else places[element] + 1) - offset
        return bool(distance % step == 0 and distance // step >= 0 if step else distance == 0)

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
        self.budget, self.at_rest, self.in_any_state = budget, at_rest or self, at_rest is not None
        self._subject = subject
        self._classes: dict[str, frozenset[str]] = at_rest._classes if at_rest else {}
        self._found: dict[tuple[Selector, HtmlElement], bool] = {}
        self._places: dict[tuple[HtmlElement, object], dict[HtmlElement, int]] = at_rest._places if at_rest else {}

    def matches(self, selector: Selector, element: HtmlElement) -> bool:
        self.budget.spend(1 + len(selector.tests))
        if selector.tag is not None and selector.tag != element.tag:
            return False
        for test in selector.tests:
            if not test(self, element):
                return False
        if (before := selector.before) is None:
            return True
        step = HtmlElement.getparent if selector.combinator in " >" else HtmlElement.getprevious
        if selector.combinator in ">+":
            return (other := step(element)) is not None and self.matches(before, other)
        # The answer holds for each element that is passed on the way, which keeps the work linear.
        passed, other = [], step(element)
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

    def leads_on(self, path: list[tuple[str, Selector]], element: HtmlElement) -> bool:
        if not path:
            return True
        combinator, selector = path[0]
        inside = element.iterdescendants() if combinator == " " else iter(element)
        others = inside if combinator in " >" else element.itersiblings()
        for other in others:
            if self.matches(selector, other) and self.leads_on(path[1:], other):
                return True
            if combinator == "+":
                break
        return False

    def places(self, element: HtmlElement, like: Selector | str | None) -> dict[HtmlElement, int]:
        """Number an element and its siblings, or only those with this tag or this selector."""
        if (parent := element.getparent()) is None:
            return {element: 0}
        if (parent, like) not in self._places:
            self.budget.spend(len(parent))
            if isinstance(like, Selector):
                row = [each for each in parent if self.at_rest.matches(like, each)]
            else:
                row = [each for each in parent if like is None or each.tag == like]
            self._places[parent, like] = {each: at for at, each in enumerate(row)}
        return self._places[parent, like]

"""A style sheet as a table of rules, whose selectors and blocks are still text. It depends on no page.

Sheets are often larger than their page, and few of their rules bear on it. So only the boundaries are found here.
"""

import re
import sys
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import tinycss2
from msgspec import Struct

from .conditions import is_true_of_browser, media_holds
from .states import is_state
from .values import Node, nodes_of

MAX_NESTED_SELECTOR, MAX_LAYER_DEPTH = 20_000, 16
TOO_COMPLEX = ":-too-complex"  # stands for outer selectors that are too long to repeat
ANY_PAGE = ""  # the key of the rules that no missing class or id can rule out
_MAX_NESTED_SELECTORS = 16_000_000  # characters, of all in one sheet once they are written out

_COMMENT = r"/\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?"
STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
_URL = r"""(?<=[uU][rR][lL])(?<![\w-]...)\((?!\s*+["'])(?:[^)\\]++|\\.)*+\)?"""
_OPAQUE = rf"{_COMMENT}|/|{STRING}|\\.?|{_URL}"
_INNER = rf"""[^{{}}()\[\]"'\\/]++|{_OPAQUE}"""
_BRACKETS = rf"\((?:{_INNER}|\[(?:{_INNER})*+\]|\((?:{_INNER}|\((?:{_INNER})*+\))*+\))*+\)|\[(?:{_INNER})*+\]"
_PRELUDE = rf"""(?:[^;{{}}()\[\]"'\\/]++|{_OPAQUE}|{_BRACKETS})*+"""
# Speed: most rules have no braces inside them, and are taken in one match.
_PIECE = re.compile(rf"(?s){_PRELUDE}(?:\{{((?:{_INNER}|{_BRACKETS})*+)\}}|(.|\Z))")
_PLAIN_RULE = re.compile(
    r"(?s)\s*+((?:[a-zA-Z0-9]*+([.#][\w-]++)(?=[\s.#:>+~\[{])|(?![<@-]))"
    rf"""(?:[^;{{}}()\[\]"'\\/]++|\\.|{_BRACKETS})*+)\{{((?:{_INNER}|{_BRACKETS})*+)\}}"""
)
_BRACKET = re.compile(rf"(?s)(?:{_INNER})*+(.|\Z)")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_COMMENTS = re.compile(rf"(?s)({STRING}|\\.)|{_COMMENT}")
_MARKUP = re.compile(r"(?:\s|<!--|-->)*+")
_AT = re.compile(rf"(?:\s|<!--|-->|{_COMMENT})*+@")
_AT_RULE = re.compile(r"(?s)@((?:[\w-]|\\[0-9a-fA-F]{1,6}\s?|\\.)*+)(.*)")
_NESTING = re.compile(rf"(?s){STRING}|\\.|[()\[\],&]")
_ESCAPE = re.compile(r"(?s)\\(?:([0-9a-fA-F]{1,6})\s?|(.))")

# Of each selector in a list. A comma that starts no selector only makes the count differ, or adds a key too many.
_FIRST_KEY = re.compile(r",\s*+[a-zA-Z0-9]*+([.#](?:[\w-]++|\\[^0-9a-fA-F,\\])++)(?![^\s.#:>+~\[,])")
_KEYFRAME = re.compile(r"(?<![^{}])([^{}]*+)\{([^{}]*+)\}")
_INITIAL_VALUE = re.compile(r"(?i)initial-value\s*:([^;]*)")

LayerName = tuple[str, ...]  # from the outermost layer in. One that has no name gets a number after a space.


class StyleRule(Struct, frozen=True, gc=False):
    order: int
    selectors: str
    declarations: str
    layer: LayerName
    containers: tuple[str, ...]  # the preludes of the `@container` rules around it


class Import(NamedTuple):
    href: str
    layer: LayerName


class Keyframe(NamedTuple):
    offsets: list[str]  # such as "from" or "50%"
    declarations: str


@dataclass(slots=True)
class Stylesheet:
    """All that is in it has passed its `@media` and `@supports`."""

    rules: dict[str, list[StyleRule]] = field(default_factory=lambda: defaultdict(list))  # by a class or id they need
    imports: list[Import] = field(default_factory=list)
    layers: dict[LayerName, None] = field(default_factory=dict)  # in the order of their first mention
    layers_before_imports: int = 0  # how many of those
    keyframes: dict[str, str] = field(default_factory=dict)  # as they are written, since few are ever used
    initial_values: dict[str, str] = field(default_factory=dict)  # of the variables that `@property` registers


class _Context(NamedTuple):
    selectors: str | None = None
    layer: LayerName = ()
    containers: tuple[str, ...] = ()


def compiled(css: str) -> Stylesheet:
    return _Compiler().compile(css)


def keyframes_in(block: str) -> list[Keyframe]:
    frames = _KEYFRAME.findall(_without_comments(block))
    return [Keyframe("".join(offsets.lower().split()).split(","), declarations) for offsets, declarations in frames]


def _without_comments(css: str) -> str:
    return _COMMENTS.sub(r"\1", css) if "/*" in css else css


def unescaped(name: str) -> str:
    return _ESCAPE.sub(_character_of, name) if "\\" in name else name


def _character_of(escape: re.Match[str]) -> str:
    if escape[2]:
        return escape[2]
    code = int(escape[1], 16)
    return chr(code) if 0 < code <= sys.maxunicode else "\ufffd"


class _Compiler:
    def __init__(self) -> None:
        self._sheet = Stylesheet()
        self._count = 0
        self._room = _MAX_NESTED_SELECTORS
        self._may_import = True  # an `@import` counts only before all other rules

    def compile(self, css: str) -> Stylesheet:
        contexts = [_Context()]
        start = at = 0
        invalid_start = -1  # where the last prelude began that has a stray semicolon in it
        while start < len(css):
            if at == start and contexts[-1].selectors is None:
                start = at = self._add_plain_rules(css, start, contexts[-1])
            piece = _PIECE.match(css, at)
            assert piece is not None
            # A piece is a prelude, and then either a whole block or the one sign that ended the prelude.
            block, sign = piece.groups()
            at = piece.end()
            context = contexts[-1]
            is_top_level = len(contexts) == 1
            if sign in ("(", "["):
                at = after_closing(css, at, sign)
                continue
            if sign in (")", "]") or (sign == "}" and is_top_level):
                continue
            end = piece.start(2) if block is None else piece.start(1) - 1
            if sign == ";" and context.selectors is None and (start == invalid_start or not _AT.match(css, start)):
                invalid_start = start
                continue
            prelude = _cleaned(css[start:end], is_top_level)
            start = at

            self._may_import &= sign == ";"
            if block is not None:
                inner = self._inside(prelude, context)
                if inner is None:
                    self._read_definition(prelude, block)
                elif inner.selectors is not None:
                    self._add(inner.selectors, block, inner)
            elif sign == "{":
                inner = self._inside(prelude, context)
                if inner is None:
                    start = after_closing(css, at, "{")
                    self._read_definition(prelude, css[at:start])
                    at = start
                else:
                    contexts.append(inner)
            elif prelude.startswith("@"):
                self._read_statement(prelude, context)
            elif prelude and context.selectors is not None:  # a declaration among nested rules
                self._room -= len(context.selectors)
                self._add(context.selectors if self._room > 0 else TOO_COMPLEX, prelude, context)
            if sign == "}":
                contexts.pop()
        rules = self._sheet.rules
        for key in list(filter(is_state, rules)):  # a script may add such a class
            rules[ANY_PAGE] += rules.pop(key)
        return self._sheet

    def _add_plain_rules(self, css: str, at: int, context: _Context) -> int:
        """Speed: most rules follow one another with nothing else in or between them. Return where those end."""
        rules, count = self._sheet.rules, self._count
        _, layer, containers = context
        while rule := _PLAIN_RULE.match(css, at):
            at = rule.end()
            selectors, key, declarations = rule.groups()
            if key is None or "," in selectors or "/*" in selectors:
                self._count = count
                self._add(_without_comments(selectors).strip(), declarations, context)
            else:
                rules[key.lower()].append(StyleRule(count + 1, selectors.rstrip(), declarations, layer, containers))
            count += 1
        self._may_import &= count == self._count == 0
        self._count = count
        return at

    def _add(self, selectors: str, declarations: str, context: _Context) -> None:
        """Speed: most rules start with a class that a page lacks, so each is filed under that."""
        self._count += 1
        rule = StyleRule(self._count, selectors, declarations, context.layer, context.containers)
        keys = _FIRST_KEY.findall(f",{selectors}")
        if len(keys) <= selectors.count(","):
            keys = [ANY_PAGE]
        for key in keys:
            self._sheet.rules[key.replace("\\", "").lower()].append(rule)

    def _inside(self, prelude: str, outer: _Context) -> _Context | None:
        """Return the context inside a block, or `None` if it has no rules that apply."""
        rule = _AT_RULE.match(prelude)
        if not rule:
            if outer.selectors is not None:
                prelude = self._nested(prelude, outer.selectors)
            return outer._replace(selectors=prelude)
        name = unescaped(rule[1]).lower()
        condition = rule[2].strip()
        if name == "layer":
            return outer._replace(layer=self._layer(condition, outer.layer))
        if name == "scope":
            root = re.match(r"(?s)\((.*?)\)(?:\s*to\b|$)", condition)
            return self._inside(root[1], outer) if root else outer
        if name == "container":
            return outer._replace(containers=(*outer.containers[-MAX_LAYER_DEPTH:], condition))
        try:
            if name == "media":
                holds = media_holds(condition)
            else:
                holds = name == "supports" and is_true_of_browser(condition)
        except RecursionError:
            return outer._replace(selectors=TOO_COMPLEX)
        return outer if holds else None

    def _read_definition(self, prelude: str, block: str) -> None:
        """Of the blocks that hold no rules for elements, two kinds bear on what is seen."""
        rule = _AT_RULE.match(prelude)
        if not rule:
            return
        kind = unescaped(rule[1]).lower()
        name = unescaped(rule[2].strip().strip("\"'"))
        if kind in ("keyframes", "-webkit-keyframes"):
            self._sheet.keyframes[name.lower()] = block
        elif kind == "property" and (initial := _INITIAL_VALUE.search(_without_comments(block))):
            self._sheet.initial_values[name] = initial[1].strip()

    def _read_statement(self, statement: str, context: _Context) -> None:
        rule = _AT_RULE.match(statement)
        name = unescaped(rule[1]).lower() if rule else ""
        if rule and name == "layer":
            for layer in rule[2].split(","):
                self._layer(layer.strip(), context.layer)
            if self._may_import and not self._sheet.imports:
                self._sheet.layers_before_imports = len(self._sheet.layers)
        elif rule and name == "import" and self._may_import:
            with suppress(RecursionError):
                self._read_import(rule[2])

    def _read_import(self, prelude: str) -> None:
        """After its URL it may have a layer, a test of support and a media query, in that order."""
        nodes = nodes_of(prelude)
        href = _href_in(nodes.pop(0)) if nodes else None
        layer: LayerName = ()
        if nodes and nodes[0].type == "ident" and nodes[0].lower_value == "layer":
            nodes.pop(0)
            layer = self._layer("", ())
        elif nodes and nodes[0].type == "function" and nodes[0].lower_name == "layer":
            layer = self._layer(tinycss2.serialize(nodes.pop(0).arguments).strip(), ())
        if nodes and nodes[0].type == "function" and nodes[0].lower_name == "supports":
            if not is_true_of_browser(f"({tinycss2.serialize(nodes.pop(0).arguments)})"):
                return
        if href and media_holds(" ".join(node.serialize() for node in nodes)):
            self._sheet.imports.append(Import(href, layer))

    def _layer(self, name: str, outer: LayerName) -> LayerName:
        if not name:  # each layer without a name is a new one
            name = f" {len(self._sheet.layers)}"
        layer = (*outer, *name.split("."))[:MAX_LAYER_DEPTH]
        self._sheet.layers[layer] = None
        return layer

    def _nested(self, selectors: str, outer: str) -> str:
        """Write out the selectors of a nested rule, with the outer ones in place of `&`."""
        size = len(outer) * (1 + selectors.count(",") + selectors.count("&"))
        self._room -= min(size, MAX_NESTED_SELECTOR)
        is_too_costly = size > MAX_NESTED_SELECTOR or self._room < 0
        parent = TOO_COMPLEX if is_too_costly else f":is({outer})"
        selectors = selectors.replace(":scope", "&")
        written = []
        pieces = []  # of one selector, between its `&` signs
        depth = at = 0
        for mark in _NESTING.finditer(selectors + ","):
            if mark[0] in "([":
                depth += 1
            elif mark[0] in ")]":
                depth -= 1
            elif mark[0] == "&" or (mark[0] == "," and not depth):
                pieces.append(selectors[at : mark.start()])
                at = mark.end()
                if mark[0] == ",":
                    # Without an `&`, a selector is for descendants.
                    written.append(parent.join(pieces) if len(pieces) > 1 else f"{parent} {pieces[0]}")
                    pieces = []
        return ",".join(written)


def _href_in(node: Node) -> str | None:
    if node.type == "function" and node.lower_name == "url":
        node = next((each for each in node.arguments if each.type == "string"), node)
    return str(node.value) if node.type in ("url", "string") else None


def _cleaned(prelude: str, is_top_level: bool) -> str:
    """Take out comments, and the `<!--` and `-->` that may stand between rules."""
    prelude = _without_comments(prelude)
    if is_top_level and ("<!--" in prelude or "-->" in prelude):
        prelude = _MARKUP.sub("", prelude, 1)
    return prelude.strip()


def after_closing(css: str, at: int, opened: str) -> int:
    """Return the place after the bracket that closes this one."""
    awaited = [_CLOSING[opened]]
    while awaited and at < len(css) and (found := _BRACKET.match(css, at)):
        at = found.end()
        if found[1] in _CLOSING:
            awaited.append(_CLOSING[found[1]])
        elif found[1] == awaited[-1]:
            awaited.pop()
    return at

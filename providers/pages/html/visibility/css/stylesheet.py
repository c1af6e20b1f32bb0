"""A page's style sheets as a flat list of rules, whose selectors and blocks are still text.

Sheets are often larger than their page, and few of their rules bear on it. So only the boundaries are found here.
"""

import math
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from .budget import Budget
from .conditions import is_true_of_browser, media_holds

MAX_NESTED_SELECTOR, MAX_LAYER_DEPTH = 20_000, 16
TOO_COMPLEX = ":-too-complex"  # stands for outer selectors that are too long to repeat

_COMMENT = r"/\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?"
STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
_URL = r"""(?<=[uU][rR][lL])(?<![\w-]...)\((?!\s*+["'])(?:[^)\\]++|\\.)*+\)?"""
_OPAQUE = rf"{_COMMENT}|/|{STRING}|\\.?|{_URL}"
_INNER = rf"""[^{{}}()\[\]"'\\/]++|{_OPAQUE}"""
_BRACKETS = rf"\((?:{_INNER}|\[(?:{_INNER})*+\]|\((?:{_INNER}|\((?:{_INNER})*+\))*+\))*+\)|\[(?:{_INNER})*+\]"
_PRELUDE = rf"""(?:[^;{{}}()\[\]"'\\/]++|{_OPAQUE}|{_BRACKETS})*+"""
# Speed: most rules have no braces inside them, and are taken in one match.
_PIECE = re.compile(rf"(?s){_PRELUDE}(?:\{{((?:{_INNER}|{_BRACKETS})*+)\}}|(.|\Z))")
_BRACKET = re.compile(rf"(?s)(?:{_INNER})*+(.|\Z)")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_COMMENTS = re.compile(rf"(?s)({STRING}|\\.)|{_COMMENT}")
_MARKUP = re.compile(r"(?:\s|<!--|-->)*+")
_AT = re.compile(rf"(?:\s|<!--|-->|{_COMMENT})*+@")
_AT_RULE = re.compile(r"(?s)@((?:[\w-]|\\[0-9a-fA-F]{1,6}\s?|\\.)*+)(.*)")
_NESTING = re.compile(rf"(?s){STRING}|\\.|[()\[\],&]")
_ESCAPE = re.compile(r"(?s)\\(?:([0-9a-fA-F]{1,6})\s?|(.))")

Layer = tuple[float, ...]  # the place of each layer among its siblings, from the outermost in
UNLAYERED: Layer = (math.inf,)


class _Context(NamedTuple):
    selectors: str | None = None
    layer: Layer = UNLAYERED


def unescaped(name: str) -> str:
    return _ESCAPE.sub(_character_of, name) if "\\" in name else name


def _character_of(escape: re.Match[str]) -> str:
    if escape[2]:
        return escape[2]
    code = int(escape[1], 16)
    return chr(code) if 0 < code <= sys.maxunicode else "\ufffd"


class SheetParser:
    def __init__(self, budget: Budget) -> None:
        self.imports = False  # whether one of them draws on a sheet from elsewhere
        self._budget = budget
        self._layers: dict[tuple[Layer, str], int] = {}

    def rules(self, css: str) -> Iterator[tuple[str, str, Layer]]:
        """Yield the selectors, declarations and layer of each rule whose conditions hold."""
        contexts = [_Context()]
        start = at = 0
        invalid_start = -1  # where the last prelude began that has a stray semicolon in it
        while start < len(css) and (piece := _PIECE.match(css, at)):
            # A piece is a prelude, and then either a whole block or the one sign that ended the prelude.
            block, sign = piece.groups()
            at = piece.end()
            context = contexts[-1]
            is_top_level = len(contexts) == 1
            if sign in ("(", "["):
                at = _after_closing(css, at, sign)
                continue
            if sign in (")", "]") or (sign == "}" and is_top_level):
                continue
            end = piece.start(2) if block is None else piece.start(1) - 1
            if sign == ";" and context.selectors is None and (start == invalid_start or not _AT.match(css, start)):
                invalid_start = start
                continue
            prelude = _cleaned(css[start:end], is_top_level)
            start = at

            if block is not None:
                if context.selectors is None and not prelude.startswith("@"):  # Speed: most rules are of this kind
                    yield prelude, block, context.layer
                    continue
                inner = self._inside(prelude, context)
                if inner and inner.selectors is not None:
                    yield inner.selectors, block, inner.layer
            elif sign == "{":
                inner = self._inside(prelude, context)
                if inner is None:
                    start = at = _after_closing(css, at, "{")
                else:
                    contexts.append(inner)
            elif prelude.startswith("@"):
                self._read_statement(prelude, context)
            elif prelude and context.selectors is not None:  # a declaration among nested rules
                self._budget.left -= len(context.selectors) // 8
                selectors = context.selectors if self._budget.left > 0 else TOO_COMPLEX
                yield selectors, prelude, context.layer
            if sign == "}":
                contexts.pop()

    def _inside(self, prelude: str, outer: _Context) -> _Context | None:
        """Return the context inside a block, or `None` if nothing in it applies."""
        rule = _AT_RULE.match(prelude)
        if not rule:
            if outer.selectors is not None:
                prelude = self._nested(prelude, outer.selectors)
            return _Context(prelude, outer.layer)
        name = unescaped(rule[1]).lower()
        condition = rule[2].strip()
        if name == "layer":
            return outer._replace(layer=self._layer(condition, outer.layer))
        if name == "scope":
            root = re.match(r"(?s)\((.*?)\)(?:\s*to\b|$)", condition)
            return self._inside(root[1], outer) if root else outer
        try:
            if name == "container":  # it is taken to be as large as the screen
                holds = media_holds(re.sub(r"^(?!not\b)[\w-]+\s", "", condition))
            elif name == "media":
                holds = media_holds(condition)
            else:
                holds = name == "supports" and is_true_of_browser(condition)
        except RecursionError:
            return outer._replace(selectors=TOO_COMPLEX)
        return outer if holds else None

    def _read_statement(self, statement: str, context: _Context) -> None:
        if statement[:6].lower() == "@layer":
            for name in statement[6:].split(","):
                self._layer(name.strip(), context.layer)
        self.imports |= statement[:7].lower() == "@import" and "font" not in statement

    def _layer(self, name: str, outer: Layer) -> Layer:
        path = outer[:-1]
        if not name:  # each layer without a name is a new one
            name = f" {len(self._layers)}"
        for part in name.split(".")[: MAX_LAYER_DEPTH - len(path)]:
            path = (*path, self._layers.setdefault((path, part), len(self._layers)))
        return (*path, math.inf)  # a layer's own rules outrank those of the layers inside it

    def _nested(self, selectors: str, outer: str) -> str:
        """Write out the selectors of a nested rule, with the outer ones in place of `&`."""
        size = len(outer) * (1 + selectors.count(",") + selectors.count("&"))
        self._budget.left -= min(size, MAX_NESTED_SELECTOR) // 8
        is_too_costly = size > MAX_NESTED_SELECTOR or self._budget.left < 0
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


def _cleaned(prelude: str, is_top_level: bool) -> str:
    """Take out comments, and the `<!--` and `-->` that may stand between rules."""
    if "/*" in prelude:
        prelude = _COMMENTS.sub(r"\1", prelude)
    if is_top_level and "--" in prelude:
        prelude = _MARKUP.sub("", prelude, 1)
    return prelude.strip()


def _after_closing(css: str, at: int, opened: str) -> int:
    """Return the place after the bracket that closes this one."""
    awaited = [_CLOSING[opened]]
    while awaited and at < len(css) and (found := _BRACKET.match(css, at)):
        at = found.end()
        if found[1] in _CLOSING:
            awaited.append(_CLOSING[found[1]])
        elif found[1] == awaited[-1]:
            awaited.pop()
    return at

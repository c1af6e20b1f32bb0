"""A page's style sheets as a flat list of rules, whose selectors and blocks are still text.

Sheets are often larger than their page, and few of their rules bear on it. So only the boundaries are found here.
"""

import math
import re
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
    def character(escape: re.Match[str]) -> str:
        return escape[2] or (chr(code) if 0 < (code := int(escape[1], 16)) < 0x110000 else "\ufffd")

    return _ESCAPE.sub(character, name) if "\\" in name else name


class Sheets:
    def __init__(self, budget: Budget) -> None:
        self.imports = False  # whether one of them draws on a sheet from elsewhere
        self._budget = budget
        self._layers: dict[tuple[Layer, str], int] = {}

    def rules(self, css: str) -> Iterator[tuple[str, str, Layer]]:
        """Yield the selectors, declarations and layer of each rule whose conditions hold."""
        contexts = [_Context()]
        start = at = 0
        spoilt = -1  # where the last prelude began that has a stray semicolon in it
        while start < len(css) and (piece := _PIECE.match(css, at)):
            (block, sign), at, context = piece.groups(), piece.end(), contexts[-1]
            if sign in ("(", "["):
                at = _past(css, at, sign)
                continue
            if sign in (")", "]") or (sign == "}" and len(contexts) == 1):
                continue
            end = piece.start(2) if block is None else piece.start(1) - 1
            if sign == ";" and context.selectors is None and (start == spoilt or not _AT.match(css, start)):
                spoilt = start
                continue
            prelude, start = css[start:end], at
            if "/*" in prelude:
                prelude = _COMMENTS.sub(r"\1", prelude)
            prelude = (_MARKUP.sub("", prelude, 1) if "--" in prelude and len(contexts) == 1 else prelude).strip()
            if block is not None or sign == "{":
                inner = self._inside(prelude, context)
                if block is None and inner is None:
                    start = at = _past(css, at, "{")
                elif block is None and inner:
                    contexts.append(inner)
                elif inner and inner.selectors is not None:
                    yield inner.selectors, block, inner.layer
                continue
            if prelude.startswith("@"):
                self._state(prelude, context)
            elif prelude and context.selectors is not None:
                self._budget.left -= len(context.selectors) // 8
                yield context.selectors if self._budget.left > 0 else TOO_COMPLEX, prelude, context.layer
            if sign == "}":
                contexts.pop()

    def _inside(self, prelude: str, outer: _Context) -> _Context | None:
        """Return the context inside a block, or `None` if nothing in it applies."""
        if not (rule := prelude.startswith("@") and _AT_RULE.match(prelude)):
            return _Context(prelude if outer.selectors is None else self._nested(prelude, outer.selectors), outer.layer)
        name, condition = unescaped(rule[1]).lower(), rule[2].strip()
        if name == "layer":
            return outer._replace(layer=self._layer(condition, outer.layer))
        if name == "scope":
            root = re.match(r"(?s)\((.*?)\)(?:\s*to\b|$)", condition)
            return self._inside(root[1], outer) if root else outer
        try:
            if name == "container":  # it is taken to be as large as the screen
                name, condition = "media", re.sub(r"^(?!not\b)[\w-]+\s", "", condition)
            holds = media_holds(condition) if name == "media" else name == "supports" and is_true_of_browser(condition)
        except RecursionError:
            return outer._replace(selectors=TOO_COMPLEX)
        return outer if holds else None

    def _state(self, statement: str, context: _Context) -> None:
        if statement[:6].lower() == "@layer":
            for name in statement[6:].split(","):
                self._layer(name.strip(), context.layer)
        self.imports |= statement[:7].lower() == "@import" and "font" not in statement

    def _layer(self, name: str, outer: Layer) -> Layer:
        path = outer[:-1]
        for part in (name or f" {len(self._layers)}").split(".")[: MAX_LAYER_DEPTH - len(path)]:
            path = (*path, self._layers.setdefault((path, part), len(self._layers)))
        return (*path, math.inf)  # a layer's own rules outrank those of the layers inside it

    def _nested(self, selectors: str, outer: str) -> str:
        size = len(outer) * (1 + selectors.count(",") + selectors.count("&"))
        self._budget.left -= min(size, MAX_NESTED_SELECTOR) // 8
        parent = TOO_COMPLEX if size > MAX_NESTED_SELECTOR or self._budget.left < 0 else f":is({outer})"
        selectors = selectors.replace(":scope", "&")
        parts, pieces, depth, at, named = [], [], 0, 0, False
        for mark in _NESTING.finditer(selectors + ","):
            depth += (mark[0] in "([") - (mark[0] in ")]")
            if mark[0] == "&" or (mark[0] == "," and not depth):
                pieces.append(selectors[at : mark.start()])
                at = mark.end()
                if mark[0] == "&":
                    named = True
                    pieces.append(parent)
                else:
                    parts.append("".join(pieces) if named else f"{parent} {''.join(pieces)}")
                    pieces, named = [], False
        return ",".join(parts)


def _past(css: str, at: int, opened: str) -> int:
    """Return the place after the bracket that closes this one."""
    awaited = [_CLOSING[opened]]
    while awaited and at < len(css) and (found := _BRACKET.match(css, at)):
        at = found.end()
        if found[1] in _CLOSING:
            awaited.append(_CLOSING[found[1]])
        elif found[1] == awaited[-1]:
            awaited.pop()
    return at

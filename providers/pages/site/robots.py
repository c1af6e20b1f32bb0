"""What a robots.txt file says about a URL, as RFC 9309 has it.

The URL that is judged is the real one, which may hold a secret, so this cannot run in the worker. It looks at the
deadline between lines and between rules instead, which no robots.txt library lets its caller do.
"""

import re
from collections.abc import Iterator
from math import inf
from string import punctuation
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from pinned_http import URL, Deadline

MAX_BYTES = 512 * 1024
MAX_SITEMAPS = 100
OUR_NAME = "pinned-http"

# This takes common misspellings too, and a space in place of the colon.
_LINE = re.compile(
    r"(?i)(?:(?P<agent>user[- ]?agent)|(?P<sitemap>site-?map)|(?P<allow>allow)|(?P<disallow>di[as]+l+[oa]w)"
    r"|(?P<delay>crawl[- ]?delay))(?:\s*+:|\s)\s*+"
)
# The reserved characters and `%` itself. `*` and `$` are not among them, since a rule has to escape those.
_RESERVED = re.compile(r"(?i)%(2[1356789bcf]|3[abdf]|40|5[bd])")
_RESERVED_IN_A_QUERY = re.compile(r"(?i)%(2[356b]|3[bdf])")  # there, `://` is the same in either spelling
_PRODUCT_TOKEN = re.compile(r"\*(?!\S)|[\w-]*")


class _Line(NamedTuple):
    key: str  # the name of a group in `_LINE`
    value: str


class _Rule(NamedTuple):
    """The longest rule that matches decides, and of two as long, the one that allows."""

    length: int
    allows: bool
    pieces: tuple[bytes, ...]  # what stands between its stars; a rule with no `$` ends in one

    def matches(self, target: bytes) -> bool:
        first = self.pieces[0]
        if len(self.pieces) == 1:
            return target == first
        if not target.startswith(first):
            return False
        at = len(first)
        for piece in self.pieces[1:-1]:
            at = target.find(piece, at)
            if at < 0:
                return False
            at += len(piece)
        return target.endswith(self.pieces[-1], at)


class RobotsRules(NamedTuple):
    """What one file says to one agent."""

    rules: tuple[_Rule, ...] = ()  # The first that matches decides.
    delay: float = 0
    sitemaps: tuple[str, ...] = ()

    def allow(self, url: URL, deadline: Deadline) -> bool:
        if url.path == "/robots.txt":
            return True
        target = _octets(url.target)
        for rule in self.rules:
            deadline.remaining()
            if rule.matches(target):
                return rule.allows
        return True


def agent_of(user_agent: str) -> str:
    """The product token: `MyBot/1.0` and `Mozilla/5.0 (compatible; MyBot/1.0)` are both `mybot`."""
    named = re.search(r"compatible;\s*([\w-]+)", user_agent) or re.match(r"\s*([\w-]+)", user_agent)
    if not named:
        return OUR_NAME
    return named[1].lower()


def whole_lines(file: bytes) -> bytes:
    """Of a file that was cut at the limit. Half of `Allow: /public` would allow everything."""
    return file[: max(file.rfind(b"\n"), file.rfind(b"\r"), 0)]


def rules_for(file: bytes, agent: str, deadline: Deadline) -> RobotsRules:
    lines = list(_lines_of(file, deadline))
    sitemaps = [line.value.split()[0] for line in lines if line.key == "sitemap" and line.value]
    rules: list[_Rule] = []
    delay = 0.0
    for line in _group_for(agent, lines):
        deadline.remaining()
        if line.key == "delay":
            delay = _seconds(line.value, default=delay)
        else:
            rules += _rules_of(line.value, allows=line.key == "allow")
    return RobotsRules(tuple(sorted(rules, reverse=True)), delay, tuple(sitemaps[:MAX_SITEMAPS]))


def _lines_of(file: bytes, deadline: Deadline) -> Iterator[_Line]:
    for written in re.split(r"[\r\n]+", file.decode("utf-8-sig", "replace")):
        deadline.remaining()
        text = written.partition("#")[0].strip()
        key = _LINE.match(text)
        if key and key.lastgroup:
            yield _Line(key.lastgroup, text[key.end() :])


def _group_for(agent: str, lines: list[_Line]) -> list[_Line]:
    """Return the lines that are meant for this agent. Several groups of one name count as one."""
    names = (agent, OUR_NAME, "*")  # The first that has a group decides.
    groups: dict[str, list[_Line]] = {}
    addressed: set[str] = set()
    in_rules = False
    for line in lines:
        if line.key == "agent":
            # Agents in a row share the rules that follow. One that comes after a rule starts a new group.
            if in_rules:
                addressed = set()
                in_rules = False
            token = _PRODUCT_TOKEN.match(line.value.lower())
            if token and token[0] in names:
                addressed.add(token[0])
                groups.setdefault(token[0], [])
        elif line.key != "sitemap":
            in_rules = True
            for name in addressed:
                groups[name].append(line)
    for name in names:
        if name in groups:
            return groups[name]
    return []


def _seconds(value: str, *, default: float) -> float:
    try:
        seconds = float(value)
    except ValueError:
        return default
    if 0 <= seconds < inf:
        return seconds
    return default


def _rules_of(pattern: str, *, allows: bool) -> list[_Rule]:
    if not pattern:
        return []
    rules = [_rule(pattern, allows=allows)]
    if allows and pattern.endswith("/index.html"):  # As Google has it, that is the folder's own page.
        rules.append(_rule(pattern.removesuffix("index.html") + "$", allows=True))
    return rules


def _rule(pattern: str, *, allows: bool) -> _Rule:
    length = len(quote(_octets(pattern), safe=punctuation))
    if pattern.endswith("$"):
        whole_target = pattern.removesuffix("$")
    else:
        whole_target = f"{pattern}*"
    pieces, is_in_query = [], False
    for piece in whole_target.split("*"):
        pieces.append(_octets(piece, is_in_query=is_in_query))
        is_in_query |= "?" in piece
    return _Rule(length, allows, tuple(pieces))


def _octets(text: str, *, is_in_query: bool = False) -> bytes:
    """Return the one spelling in which targets are compared (2.2.2). An escaped `/` or `?` stays escaped."""
    path, mark, query = ("", "", text) if is_in_query else text.partition("?")
    kept = _RESERVED.sub(_escaped_again, path) + mark + _RESERVED_IN_A_QUERY.sub(_escaped_again, query)
    return unquote_to_bytes(kept)


def _escaped_again(escape: re.Match[str]) -> str:
    return f"%25{escape[1].upper()}"

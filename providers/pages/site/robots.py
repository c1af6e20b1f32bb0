"""What a robots.txt file says about a URL, as RFC 9309 has it.

The URL that is judged is the real one, which may hold a secret, so this cannot run in the worker. It looks at the
deadline between lines and between rules instead, which no robots.txt library lets its caller do.
"""

import re
from contextlib import suppress
from math import inf
from string import punctuation
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from pinned_http import URL, Deadline

MAX_BYTES, MAX_SITEMAPS = 512 * 1024, 100
OUR_NAME = "pinned-http"
_LINE = re.compile(r"(?i)(?:(user[- ]?agent)|(site-?map)|(allow)|(di[as]+l+[oa]w)|crawl[- ]?delay)(?:\s*+:|\s)\s*+(.*)")
_TOKEN = re.compile(r"\*(?!\S)|[\w-]*")


class _Rule(NamedTuple):
    """The longest rule that matches decides, and of two as long, the one that allows."""

    length: int
    allows: bool
    pieces: tuple[bytes, ...]  # what stands between its stars; a rule with no `$` ends in one

    def matches(self, target: bytes) -> bool:
        first, last, at = self.pieces[0], self.pieces[-1], len(self.pieces[0])
        if len(self.pieces) == 1 or not target.startswith(first):
            return target == first
        for piece in self.pieces[1:-1]:
            if (at := target.find(piece, at)) < 0:
                return False
            at += len(piece)
        return target.endswith(last, at)


class RobotsRules(NamedTuple):
    """What one file says to one agent."""

    rules: tuple[_Rule, ...] = ()
    delay: float = 0
    sitemaps: tuple[str, ...] = ()

    def allow(self, url: URL, deadline: Deadline) -> bool:
        target = _octets(url.target)
        matching = (rule.allows for rule in self.rules if deadline.remaining() and rule.matches(target))
        return url.path == "/robots.txt" or next(matching, True)


def agent_of(user_agent: str) -> str:
    """The product token: `MyBot/1.0` and `Mozilla/5.0 (compatible; MyBot/1.0)` are both `mybot`."""
    named = re.search(r"compatible;\s*([\w-]+)", user_agent) or re.match(r"\s*([\w-]+)", user_agent)
    return named[1].lower() if named else OUR_NAME


def whole_lines(file: bytes) -> bytes:
    """Of a file that was cut at the limit. Half of `Allow: /public` would allow everything."""
    return file[: max(file.rfind(b"\n"), file.rfind(b"\r"), 0)]


def rules_for(file: bytes, agent: str, deadline: Deadline) -> RobotsRules:
    names = (agent, OUR_NAME, "*")  # the first that has a group decides
    groups: dict[str, list[re.Match[str]]] = {}
    current: set[str] = set()
    sitemaps, in_rules = list[str](), False
    for text in re.split(r"[\r\n]+", file.decode("utf-8-sig", "replace")):
        deadline.remaining()
        if not (line := _LINE.match(text.partition("#")[0].strip())):
            continue
        if line[2]:
            sitemaps += line[5].split()[:1]
        elif line[1]:
            if in_rules:
                current, in_rules = set(), False
            if (token := _TOKEN.match(line[5].lower())) and token[0] in names:
                current.add(token[0])
                groups.setdefault(token[0], [])
        else:
            in_rules = True
            for name in current:
                groups[name].append(line)
    rules, delay = list[_Rule](), 0.0
    for line in next((groups[name] for name in names if name in groups), []):
        deadline.remaining()
        if line[3] or line[4]:
            rules += _rules_of(line[5], allows=bool(line[3]))
        else:
            with suppress(ValueError):
                delay = seconds if 0 <= (seconds := float(line[5])) < inf else delay
    return RobotsRules(tuple(sorted(rules, reverse=True)), delay, tuple(sitemaps[:MAX_SITEMAPS]))


def _rules_of(pattern: str, *, allows: bool) -> list[_Rule]:
    patterns = [pattern] if pattern else []
    if allows and pattern.endswith("/index.html"):  # as Google has it, that is the folder's own page
        patterns.append(pattern.removesuffix("index.html") + "$")
    return [
        _Rule(
            len(quote(_octets(each), safe=punctuation)),
            allows,
            tuple(map(_octets, (each[:-1] if each[-1] == "$" else f"{each}*").split("*"))),
        )
        for each in patterns
    ]


def _octets(text: str) -> bytes:
    """Return the one spelling in which paths are compared. An escaped slash is no slash, so it stays escaped."""
    return unquote_to_bytes(re.sub(r"(?i)%(2f|25)", lambda escape: f"%25{escape[1].upper()}", text))

"""What a robots.txt file says about one URL, as RFC 9309 has it.

We pick the groups that apply, in one pass, and protego matches their paths. Left to itself it would copy every rule for
every agent, and take part of our name for the whole.
"""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from protego import Protego

MAX_BYTES, MAX_SITEMAPS = 512 * 1024, 100
OUR_NAME = "pinned-http"
_LINE = re.compile(r"\s*(?:(user[- ]?agent)|(site-?map)|allow|di[as]+l+[oa]w|crawl[- ]?delay)[:\s]\s*:?\s*(\S*)", re.I)
_TOKEN = re.compile(r"\*(?!\S)|[\w-]*")


class Question(msgspec.Struct, frozen=True):
    file: bytes
    agent: str
    url: str


class RobotsAnswer(msgspec.Struct, frozen=True):
    allowed: bool
    delay: float = 0
    sitemaps: tuple[str, ...] = ()


def agent_of(user_agent: str) -> str:
    """The product token: `MyBot/1.0` and `Mozilla/5.0 (compatible; MyBot/1.0)` are both `mybot`."""
    named = re.search(r"compatible;\s*([\w-]+)", user_agent) or re.match(r"\s*([\w-]+)", user_agent)
    return named[1].lower() if named else OUR_NAME


def whole_lines(file: bytes) -> bytes:
    """Of a file that was cut at the limit. Half of `Allow: /public` would allow everything."""
    return file[: max(file.rfind(b"\n"), file.rfind(b"\r"), 0)]


def answer(question: Question) -> RobotsAnswer:
    rules, sitemaps = _parsed(question.file, question.agent)
    return RobotsAnswer(rules.can_fetch(question.url, OUR_NAME), max(0, rules.crawl_delay(OUR_NAME) or 0), sitemaps)


@lru_cache(maxsize=16)
def _parsed(file: bytes, agent: str) -> tuple["Protego", tuple[str, ...]]:
    from protego import Protego

    names = (agent, OUR_NAME, "*")  # the first that has a group decides
    groups: dict[str, list[str]] = {}
    current: set[str] = set()
    sitemaps, in_rules = [], False
    for line in re.split(r"[\r\n]+", file.decode("utf-8-sig", "replace")):
        if not (match := _LINE.match(line := line.partition("#")[0])):
            continue
        if match[2]:
            sitemaps.append(match[3])
        elif match[1]:
            if in_rules:
                current, in_rules = set(), False
            if (token := _TOKEN.match(match[3].lower())) and token[0] in names:
                current.add(token[0])
                groups.setdefault(token[0], [])
        else:
            in_rules = True
            for name in current:
                groups[name].append(" ".join(line.split()))
    rules = next((groups[name] for name in names if name in groups), [])
    return Protego.parse("\n".join(["User-agent: *", *rules])), tuple(sitemaps[:MAX_SITEMAPS])

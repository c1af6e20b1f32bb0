"""A line's text and markup to Markdown. The page's own text stays text, and is escaped only where it has to be.

Until `finish`, our markup is spelled with control characters, which the parser lets no page have.
"""

import re

EMPHASIS, STRONG, STRUCK = "\x01\x02", "\x03\x04", "\x05\x06"  # each opens and closes
BREAK = "\x07"
_WRITTEN = {EMPHASIS[0]: "*", STRONG[0]: "**", STRUCK[0]: "~~"}
# What stands for each character inside a code span, a formula or a link's target, where nothing is escaped.
_RAW = "\\`*_<[]&~!( "
_HIDE = str.maketrans(_RAW, "".join(map(chr, range(0x0E, 0x0E + len(_RAW)))))
_SHOW = {hidden: plain for plain, hidden in _HIDE.items()}

_LIVE = re.compile(r"\\(?=[!-/:-@\[-`{-~\x01-\x1b]|$)|`|<(?=[A-Za-z/!?])|(?<=\])\(|&(?=#?\w+;)|~(?=~)|!(?=\x13)")
_MAY_BE_LIVE = re.compile(r"[\\`<(&~!]")  # Speed: one class of characters is found much sooner
_LIVE_AT_START = re.compile(r"(?m)^(?=#{1,6}(?: |$)|>|[-=_* ]{3,}$|[-=]+$|\[[^\]\n]{1,999}\]:)")
_MARKED = re.compile(r"([\x01\x03\x05])([^\x01-\x06]*)[\x02\x04\x06]")
_ANY_MARKUP = re.compile(r"^[-#>=]|[\x01-\x1b\\`<\]&~*_]")
_RUNS = re.compile(r"\*+|_+")


def raw(text: str) -> str:
    return text.translate(_HIDE)


def code_span(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " * (text.startswith("`") or text.endswith("`"))
    return raw(f"{fence}{pad}{text}{pad}{fence}")


def marked(text: str, marks: str) -> str:
    """Markdown wants the spaces outside the marks, and cannot put stars around a star."""
    inner = text.strip(f" \xa0{BREAK}")
    if (marks != STRUCK and ("*" in inner or not any(map(str.isalnum, inner)))) or not inner:
        return text
    at = text.index(inner[0])
    return f"{text[:at]}{marks[0]}{inner}{marks[1]}{text[at + len(inner) :]}"


def link(text: str, target: str) -> str:
    inner = text.replace(BREAK, " ").strip()
    if not re.fullmatch(r"(?:[^\[\]]++|\[[^\[\]]*+\])*+", inner):
        inner = re.sub(r"\\*[\[\]]", lambda match: raw("\\".join(["", *match[0]])), inner)
    target = link_target(target)
    return f"{' ' * text[:1].isspace()}{raw('[')}{inner}{raw(f']({target}')}){' ' * text[-1:].isspace()}"


def link_target(url: str) -> str:
    if not re.fullmatch(r"(?:[^()]++|\([^()]*+\))*+", url):
        url = url.replace("(", "%28").replace(")", "%29")
    return url.replace("\\", "%5C").replace("|", "%7C").replace("`", "%60")


def finish(text: str, line_break: str = "  \n") -> str:
    text = " ".join(text.split())
    if not _ANY_MARKUP.search(text):
        return text
    if BREAK in text:
        text = re.sub(f" ?{BREAK}[ {BREAK}]*", "\n", text).strip("\n")
    for marks in (EMPHASIS, STRONG, STRUCK):
        text = text.replace(marks[::-1], "")  # one closes where the next opens
    if _MAY_BE_LIVE.search(text):
        text = _LIVE.sub(r"\\\g<0>", text)
    if "\n" in text or _LIVE_AT_START.match(text):
        text = _LIVE_AT_START.sub(r"\\", text)
    if "*" in text or "_" in text:
        text = _escape_runs(text)
    for _ in range(3):  # the innermost first
        text, count = _MARKED.subn(_written, text)
        if not count:
            break
    return text.replace("\n", line_break).translate(_SHOW)


def _written(match: re.Match[str]) -> str:
    """Marks that Markdown would not take as marks, such as those in `**Note:**this`, are left out."""
    before, inner, after = (
        match.string[max(match.start() - 1, 0) : match.start()],
        match[2],
        match.string[match.end() : match.end() + 1],
    )
    if (before.isalnum() and not inner[:1].isalnum()) or (after.isalnum() and not inner[-1:].isalnum()):
        return inner if match[1] != STRUCK[0] else f" ~~{inner}~~ "
    return f"{_WRITTEN[match[1]]}{inner}{_WRITTEN[match[1]]}"


def _escape_runs(text: str) -> str:
    """Stars and underscores are escaped only if two runs could pair, or one could pair with our own emphasis."""
    capable: dict[int, str] = {}
    opened, paired = set(), {"*"} if EMPHASIS[0] in text or STRONG[0] in text else set()
    for run in _RUNS.finditer(text):
        before, after = text[run.start() - 1] if run.start() else " ", text[run.end() : run.end() + 1] or " "
        char, opens, closes = run[0][0], not after.isspace(), not before.isspace()
        if char == "_":
            opens, closes = opens and not before.isalnum(), closes and not after.isalnum()
        if opens or closes:
            capable[run.start()] = char
        if closes and char in opened:
            paired.add(char)
        if opens:
            opened.add(char)
    return _RUNS.sub(lambda run: "\\".join(["", *run[0]]) if capable.get(run.start()) in paired else run[0], text)

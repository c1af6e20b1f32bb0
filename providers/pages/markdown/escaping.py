"""A line's text and markup to Markdown. The page's own text stays text, and is escaped only where it has to be.

Until `finish`, our markup is spelled with control characters, which no text of a document has. So the text can be
escaped as a whole line, with no risk of escaping our own markup. All that is to leave a line leaves it before that,
since what was on either side then meets.
"""

import re
from urllib.parse import quote

from ..document.model import Mark, without_controls
from .marks import ANY_MARK, DELIMITERS, SPELLED, with_writable_marks
from .signs import AFTER_A_LIVE_ANGLE

BREAK = "\x07"
HARD_BREAK = "  \n"
_END_OF_LABEL = "\0"  # the `](` of one of our links or images
_END_OF_CODE = "\x19"  # it follows a code span, and stands for nothing
# What stands for each character inside a code span or a link's target, where nothing is escaped.
_RAW = "\\`*_<[]&~! "
_STAND_INS = {plain: chr(code) for code, plain in enumerate(_RAW, start=0x0E)}
_SHOWN = {stand_in: plain for plain, stand_in in _STAND_INS.items()} | {_END_OF_LABEL: "](", _END_OF_CODE: ""}

_LIVE = re.compile(
    r"\\(?=[!-/:-@\[-`{-~\0-\x1b]|$)"  # a backslash that would escape what follows
    rf"|`|<(?={AFTER_A_LIVE_ANGLE})"  # code, a tag, and an autolink
    r"|(?<=\])\(|&(?=#?\w+;)"  # a link's target, and a character reference
    r"|~(?=[~\x05\x06])|(?<=[\x05\x06])~"  # a stroke, or more of one of our own
    r"|!(?=\x13)"  # before one of our own links, it would make an image of that
)
_MAY_BE_LIVE = re.compile(r"[\\`<&~]|\]\(|!\x13")  # Speed: these are found much sooner
_MARKUP_ANYWHERE = re.compile(r"[\0-\x1b\\`<\]&~*_]")
_MAY_BE_EMPHASIS = re.compile(r"(?<![ *])\*|\*(?![ *])|(?<!\w)_++(?! )")
# The start of a block. In each form, the match is what has to be escaped.
_BLOCK_START = re.compile(
    r"(?m)^(?:#(?=#{0,5}(?: |$))|>|[-+*](?= |$)"  # a heading, a quotation, and an item
    r"|(?P<number>[0-9]{1,9})[.)](?= |$)"
    r"|(?=[-:| ]++$)(?=[:| ]*+-).|=(?==*+ *+$)"  # a rule, a table's second row, and an underline
    r"|(?=(?:[*_] *+){3,}+$)[*_]++)"
)
_STARTS_OF_BLOCKS = frozenset("#>-+*_=:|0123456789")
# A label may go on in the next line, which need not be one of ours.
_DEFINITION = re.compile(r"(?ms)^\[(?=(?:[^\\\[\]]++|\\.)*+(?:\]:|\Z))")
_CLOSING_HASHES = re.compile(r"(?<![^ ])#++$")
_DELIMITER_RUN = re.compile(r"\*+|_+")
_BREAKS = re.compile(f" ?{BREAK}[ {BREAK}]*")
_BALANCED_BRACKETS = re.compile(r"(?:[^\[\]]++|\[[^\[\]]*+\])*+")
_BRACKET = re.compile(r"[\[\]]")
_BALANCED_PARENTHESES = re.compile(r"(?:[^()]++|\([^()]*+\))*+")
# \x08 spells a link that is withheld.
_NOT_IN_A_TARGET = re.compile(r"[^\x08!-;=?-\[\]-_a-{}~]")
_PLAIN_TARGET = re.compile(r"[A-Za-z0-9/:.?&=#%_+,@~-]*+")
_REFERENCE = re.compile(r"&(?=#?\w+;)")
_OTHER_SPACE = re.compile(r"[^\S ]")


def raw(text: str) -> str:
    """Return our own markup in a form that `finish` leaves alone."""
    return _replaced(text, _STAND_INS)


def backticks_around(text: str, at_least: int = 1) -> str:
    if "`" not in text:  # Speed: most code has none
        return "`" * at_least
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(at_least, longest + 1)


def fenced(text: str, language: str = "") -> str:
    """No line of the text can close this fence."""
    fence = backticks_around(text, at_least=3)
    return f"{fence}{language}\n{text}\n{fence}"


def code_span(text: str) -> str:
    if not text.strip():
        return text
    if not text.isprintable():
        text = _OTHER_SPACE.sub(" ", text)
    fence = backticks_around(text)
    # Markdown takes a space off each end if both have one.
    if text.startswith("`") or text.endswith("`") or (text[0].isspace() and text[-1].isspace()):
        text = f" {text} "
    return raw(f"{fence}{text}{fence}") + _END_OF_CODE


def marked(text: str, mark: Mark) -> str:
    """Markdown wants the spaces outside the marks, and cannot put stars around a star."""
    inner = text.replace(BREAK, " ").strip()
    if not inner:
        return text
    # Stress on punctuation alone says nothing. A stroke does.
    if mark is not Mark.STRUCK and ("*" in inner or not any(map(str.isalnum, inner))):
        return text
    start = text.index(inner[0])
    end = start + len(inner)
    opening, closing = SPELLED[mark]
    return f"{text[:start]}{opening}{text[start:end]}{closing}{text[end:]}"


def link(text: str, url: str) -> str:
    text = text.replace(BREAK, " ")
    inner = text.strip()
    if ("[" in inner or "]" in inner) and not _BALANCED_BRACKETS.fullmatch(inner):
        inner = _BRACKET.sub(lambda bracket: raw(f"\\{bracket[0]}"), inner)
    written = f"{_STAND_INS['[']}{inner}{_END_OF_LABEL}{raw(link_target(url))})"
    return with_spaces_of(text, written)


def has_link(text: str) -> bool:
    return _END_OF_LABEL in text


def is_blank(text: str) -> bool:
    return not text.replace(BREAK, " ").strip()


def link_target(url: str) -> str:
    """It holds no markup of its own, since a renderer that refuses the link reads its target as text."""
    if _PLAIN_TARGET.fullmatch(url):  # Speed: nearly all are
        return url
    if "](" in url or not _BALANCED_PARENTHESES.fullmatch(url):
        url = url.replace("(", "%28").replace(")", "%29")
    return _REFERENCE.sub(r"\\&", _NOT_IN_A_TARGET.sub(_percent_encoded, url))


def _percent_encoded(character: re.Match[str]) -> str:
    return quote(character[0], errors="replace")


def with_spaces_of(text: str, written: str) -> str:
    """A space at the edge of a text still parts it from its neighbour."""
    if text[:1].isspace():
        written = f" {written}"
    if text[-1:].isspace():
        written = f"{written} "
    return written


def may_need_escapes(text: str) -> bool:
    """Whether some of it could be read as markup, by itself or with the text around it."""
    return bool(_LIVE.search(text) or _MAY_BE_EMPHASIS.search(text))


def as_text(text: str) -> str:
    """Return a stranger's words, such as a title, as one line of Markdown that has no markup."""
    return finish_paragraph(without_controls(text))


def finish_paragraph(text: str) -> str:
    line = finish(text, HARD_BREAK)
    if line[:1] in _STARTS_OF_BLOCKS or "\n" in line:
        line = _BLOCK_START.sub(_escaped_start, line)
    return line


def finish_heading(text: str) -> str:
    line = finish(text, " ")
    if line.endswith("#"):  # Markdown would drop them
        line = _CLOSING_HASHES.sub(r"\\\g<0>", line)
    return line


def finish(text: str, line_break: str) -> str:
    """By itself, this is for a line in which no block can start, such as a cell."""
    if not text.isprintable() or "  " in text:  # Speed: this is much quicker than to split it
        text = " ".join(text.split())
    text = text.strip()
    if not (_MARKUP_ANYWHERE.search(text) or text.startswith("[")):
        return text
    if BREAK in text:
        text = _BREAKS.sub("\n", text).strip("\n")
    has_marks = ANY_MARK.search(text) is not None
    if has_marks:
        text = with_writable_marks(text)

    if _MAY_BE_LIVE.search(text):
        text = _LIVE.sub(r"\\\g<0>", text)
    if "*" in text or "_" in text:
        text = _with_delimiters_escaped(text)
    # The backticks of two code spans would run together.
    text = text.replace(_END_OF_CODE + _STAND_INS["`"], " " + _STAND_INS["`"])

    if has_marks:
        text = _replaced(text, DELIMITERS)
    shown = _replaced(text, _SHOWN)
    if line_break == HARD_BREAK and (shown.startswith("[") or "\n[" in shown):
        shown = _without_definitions(shown, text)
    return shown.replace("\n", line_break)


def _replaced(text: str, table: dict[str, str]) -> str:
    for old, new in table.items():  # Speed: `str.translate` would look up each character of the text
        if old in text:
            text = text.replace(old, new)
    return text


def _without_definitions(shown: str, spelled: str) -> str:
    """A definition is found before code is, so its `]:` may be inside a code span. Both texts have the same lines."""
    starts = {found.start() for found in _DEFINITION.finditer(shown)}
    if not starts:
        return shown
    lines = []
    offset = 0
    for line, spelling in zip(shown.split("\n"), spelled.split("\n"), strict=True):
        if offset not in starts:
            lines.append(line)
        elif spelling.startswith("["):
            lines.append(f"\\{line}")
        else:  # it starts with one of our links, which an escape would undo
            lines.append(f"&#32;{line}")
        offset += len(line) + 1
    escaped = "\n".join(lines)
    # An escaped bracket no longer ends the label that an earlier line opened.
    if len(lines) > 1 and _DEFINITION.search(escaped):
        return "\n".join(f"&#32;{line}" if line.startswith("[") else line for line in lines)
    return escaped


def _escaped_start(start: re.Match[str]) -> str:
    if start["number"]:
        return f"{start['number']}\\{start[0][-1]}"
    return _each_escaped(start[0])


def _with_delimiters_escaped(text: str) -> str:
    """Stars and underscores are escaped only if two runs could pair, or one could pair with our own emphasis."""
    capable: dict[int, str] = {}  # where each run starts that could open or close emphasis, with its character
    opened, paired = set(), set()
    if SPELLED[Mark.EMPHASIS][0] in text or SPELLED[Mark.STRONG][0] in text:
        paired.add("*")
    for run in _DELIMITER_RUN.finditer(text):
        character = run[0][0]
        before = text[max(run.start() - 1, 0) : run.start()] or " "
        after = text[run.end() : run.end() + 1] or " "
        opens, closes = not after.isspace(), not before.isspace()
        if character == "_":  # inside a word, it is only a character (CommonMark, 6.2)
            opens = opens and not before.isalnum()
            closes = closes and not after.isalnum()
        if opens or closes:
            capable[run.start()] = character
        if closes and character in opened:
            paired.add(character)
        if opens:
            opened.add(character)

    def escaped(run: re.Match[str]) -> str:
        if capable.get(run.start()) in paired:
            return _each_escaped(run[0])
        return run[0]

    return _DELIMITER_RUN.sub(escaped, text)


def _each_escaped(characters: str) -> str:
    return "".join(f"\\{character}" for character in characters)

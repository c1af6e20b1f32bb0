"""A line's text and markup to Markdown. The page's own text stays text, and is escaped only where it has to be.

Until `finish`, our markup is spelled with control characters, which no text of a document has. So the text can be
escaped as a whole line, with no risk of escaping our own markup.
"""

import re

from ..document.model import Mark

# For each mark, the characters that open and close it
_SPELLED = {Mark.EMPHASIS: ("\x01", "\x02"), Mark.STRONG: ("\x03", "\x04"), Mark.STRUCK: ("\x05", "\x06")}
_WRITTEN = {"\x01": "*", "\x03": "**", "\x05": "~~"}
ANY_MARK = re.compile("[\x01-\x06]")
BREAK = "\x07"
HARD_BREAK = "  \n"
# What stands for each character inside a code span, a formula or a link's target, where nothing is escaped.
_RAW = "\\`*_<[]&~!( "
_STAND_INS = {plain: chr(code) for code, plain in enumerate(_RAW, start=0x0E)}
_HIDE = str.maketrans(_STAND_INS)

_LIVE = re.compile(
    r"\\(?=[!-/:-@\[-`{-~\x01-\x1b]|$)"  # a backslash that would escape what follows
    r"|`|<(?=[A-Za-z/!?])"  # code, and a tag
    r"|(?<=\])\(|&(?=#?\w+;)|~(?=~)"  # a link's target, a character reference, and a stroke
    r"|!(?=\x13)"  # before one of our own links, it would make an image of that
)
_MAY_BE_LIVE = re.compile(r"[\\`<(&~!]")  # Speed: one class of characters is found much sooner
# A heading, a quotation, a rule, an underline, or the definition of a link
_LIVE_AT_START = re.compile(r"(?m)^(?=#{1,6}(?: |$)|>|[-=_* ]{3,}$|[-=]+$|\[[^\]\n]{1,999}\]:)")
_INNERMOST_MARKED = re.compile(r"([\x01\x03\x05])([^\x01-\x06]*)[\x02\x04\x06]")
# Speed: as one pattern, these two would be tried at each character in turn.
_MARKUP_AT_START = ("-", "#", ">", "=")
_MARKUP_ANYWHERE = re.compile(r"[\x01-\x1b\\`<\]&~*_]")
_DELIMITER_RUN = re.compile(r"\*+|_+")
_BREAKS = re.compile(f" ?{BREAK}[ {BREAK}]*")
_BALANCED_BRACKETS = re.compile(r"(?:[^\[\]]++|\[[^\[\]]*+\])*+")
_BALANCED_PARENTHESES = re.compile(r"(?:[^()]++|\([^()]*+\))*+")


def raw(text: str) -> str:
    """Return our own markup in a form that `finish` leaves alone."""
    return text.translate(_HIDE)


def backticks_around(text: str, at_least: int = 1) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(at_least, longest + 1)


def code_span(text: str) -> str:
    fence = backticks_around(text)
    if text.startswith("`") or text.endswith("`"):
        text = f" {text} "
    return raw(f"{fence}{text}{fence}")


def marked(text: str, mark: Mark) -> str:
    """Markdown wants the spaces outside the marks, and cannot put stars around a star."""
    inner = text.strip(f" \xa0{BREAK}")
    if not inner:
        return text
    # Stress on punctuation alone says nothing. A stroke does.
    if mark is not Mark.STRUCK and ("*" in inner or not any(map(str.isalnum, inner))):
        return text
    start = text.index(inner[0])
    opening, closing = _SPELLED[mark]
    return f"{text[:start]}{opening}{inner}{closing}{text[start + len(inner) :]}"


def link(text: str, url: str) -> str:
    inner = text.replace(BREAK, " ").strip()
    if not _BALANCED_BRACKETS.fullmatch(inner):
        inner = re.sub(r"\\*[\[\]]", lambda match: raw(_each_escaped(match[0])), inner)
    written = f"{raw('[')}{inner}{raw(f']({link_target(url)}')})"
    return with_spaces_of(text, written)


def has_link(text: str) -> bool:
    return raw("](") in text


def link_target(url: str) -> str:
    if not _BALANCED_PARENTHESES.fullmatch(url):
        url = url.replace("(", "%28").replace(")", "%29")
    return url.replace("\\", "%5C").replace("|", "%7C").replace("`", "%60")


def with_spaces_of(text: str, written: str) -> str:
    """A space at the edge of a text still parts it from its neighbour."""
    if text[:1].isspace():
        written = f" {written}"
    if text[-1:].isspace():
        written = f"{written} "
    return written


def finish(text: str, line_break: str = HARD_BREAK) -> str:
    text = " ".join(text.split())
    if not (text.startswith(_MARKUP_AT_START) or _MARKUP_ANYWHERE.search(text)):
        return text
    if BREAK in text:
        text = _BREAKS.sub("\n", text).strip("\n")
    for opening, closing in _SPELLED.values():
        text = text.replace(closing + opening, "")  # one closes where the next opens

    if _MAY_BE_LIVE.search(text):
        text = _LIVE.sub(r"\\\g<0>", text)
    if "\n" in text or _LIVE_AT_START.match(text):
        text = _LIVE_AT_START.sub(r"\\", text)
    if "*" in text or "_" in text:
        text = _with_delimiters_escaped(text)

    for _ in _SPELLED:  # no mark is ever inside one of its own kind, so they nest no deeper than this
        text, count = _INNERMOST_MARKED.subn(_written, text)
        if not count:
            break
    return _with_raw_shown(text.replace("\n", line_break))


def _with_raw_shown(text: str) -> str:
    for plain, stand_in in _STAND_INS.items():  # Speed: `str.translate` would look up each character of the text
        if stand_in in text:
            text = text.replace(stand_in, plain)
    return text


def _written(match: re.Match[str]) -> str:
    """Marks that Markdown would not take as marks, such as those in `**Note:**this`, are left out."""
    delimiter, inner = _WRITTEN[match[1]], match[2]
    before = match.string[max(match.start() - 1, 0) : match.start()]
    after = match.string[match.end() : match.end() + 1]
    cannot_open = before.isalnum() and not inner[:1].isalnum()
    cannot_close = after.isalnum() and not inner[-1:].isalnum()
    if not (cannot_open or cannot_close):
        return f"{delimiter}{inner}{delimiter}"
    if delimiter == "~~":  # without its stroke, the text would say the opposite
        return f" ~~{inner}~~ "
    return inner


def _with_delimiters_escaped(text: str) -> str:
    """Stars and underscores are escaped only if two runs could pair, or one could pair with our own emphasis."""
    capable: dict[int, str] = {}  # where each run starts that could open or close emphasis, with its character
    opened, paired = set(), set()
    if _SPELLED[Mark.EMPHASIS][0] in text or _SPELLED[Mark.STRONG][0] in text:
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

"""The declarations that bear on how text is seen, as longhands. One that is not valid is passed over."""

import re
from collections.abc import Callable

import tinycss2
from msgspec import Struct

from ...text_cache import cached_by_text
from .values import Node, colour, four_sides, functions_in, length, words

MAX_VALUE = 20_000  # characters

Style = dict[str, str]

WIDE_KEYWORDS = frozenset({"inherit", "initial", "unset", "revert", "revert-layer"})
FONT_SIZES = {
    "xx-small": "9px", "x-small": "10px", "small": "13px", "medium": "16px", "large": "18px", "x-large": "24px",
    "xx-large": "32px", "xxx-large": "48px", "smaller": "83%", "larger": "120%", "math": "100%",
}  # fmt: skip
_DISPLAY = re.compile(
    r"none|contents|(?: ?(?:block|inline|flow|flow-root|list-item|ruby|ruby-text|math|(?:inline-)?(?:table|flex|grid)"
    r"|inline-block|table-(?:row|cell|column|caption|(?:row|header|footer|column)-group)"
    r"|-webkit-(?:inline-)?(?:box|flex))\b){1,3}"
)
_SIZES = re.compile(r"auto|none|normal|stretch|(?:-webkit-)?(?:(?:min|max|fit)-content|fill-available)")
_LAYER = re.compile(
    r"none|(?:no-)?repeat(?:-[xy])?|space|round|scroll|fixed|local|left|right|top|bottom|center|auto|cover|contain|text"
    r"|[a-z]+-box|[,/]"
)
_PICTURE = re.compile(r"(?:url|gradient|image-set|cross-fade|paint)\(")
_URL = re.compile(r"""url\((?:"[^"\\\n]*+"|'[^'\\\n]*+'|[^()"'\\]*+)\)""")
_TEXT = r"""[^;(){}\[\]"'\\/]++|/(?!\*)|"[^"\\\n;]*+"|'[^'\\\n;]*+'"""
# Speed: tinycss2 is slow, and a block of this form has a declaration between each two semicolons.
_PLAIN = re.compile(rf"(?:{_TEXT}|;|\((?:{_TEXT}|\((?:{_TEXT}|\((?:{_TEXT})*+\))*+\))*+\))*+")
ANIMATION_DEFAULTS = {
    "name": "none", "duration": "0s", "delay": "0s", "iteration-count": "1", "direction": "normal", "fill-mode": "none",
    "play-state": "running", "timeline": "auto",
}  # fmt: skip
_ANIMATION_KEYWORDS = {
    "infinite": "iteration-count",
    **dict.fromkeys(("normal", "reverse", "alternate", "alternate-reverse"), "direction"),
    **dict.fromkeys(("forwards", "backwards", "both"), "fill-mode"),
    **dict.fromkeys(("running", "paused"), "play-state"),
}
_EASING = re.compile(r"none|linear|ease(?:-in|-out|-in-out)?|step-(?:start|end)|.*\(.*")
_SPACE = " \t\n\r\f"
_SPACES = re.compile(f"[{_SPACE}]+")


class Declarations(Struct, frozen=True, gc=False):
    """Those of one importance. A value with `var()` in it can be read only for a particular element."""

    longhands: tuple[tuple[str, str], ...]  # in order, and a shorthand is left whole if it has `var()`
    variables: Style
    uses_variables: bool  # whether any of the longhands has `var()`


class Block(Struct, frozen=True, gc=False):
    normal: Declarations
    important: Declarations

    def is_empty(self) -> bool:
        return not (
            self.normal.longhands or self.normal.variables or self.important.longhands or self.important.variables
        )

    def all_longhands(self) -> tuple[tuple[str, str], ...]:
        return self.normal.longhands + self.important.longhands


# Speed: thousands of blocks stay in the cache, and few have anything important. They share this one.
_NO_DECLARATIONS = Declarations((), {}, uses_variables=False)
TOO_COMPLEX = Block(_NO_DECLARATIONS, Declarations((("display", "none"),), {}, uses_variables=False))


def _one_of(keywords: str) -> Callable[[str], object]:
    return frozenset(keywords.split()).__contains__


def _is_length(value: str) -> bool:
    return length(value) is not None or _SIZES.fullmatch(value) is not None


def _is_size(value: str) -> bool:
    return _is_length(value) and not (value[0] == "-" and length(value))


def _is_colour(value: str) -> bool:
    return value == "currentcolor" or colour(value) is not None


def _made_of(functions: str) -> Callable[[str], object]:
    known = re.compile(rf"none|(?:{functions})(?:\(.*\))?")
    return lambda value: all(map(known.fullmatch, words(value)))


_SIDES = ("top", "right", "bottom", "left")
# Each has the test of whether a value is valid.
_LONGHANDS: dict[str, Callable[[str], object]] = {
    "display": _DISPLAY.fullmatch,
    "visibility": _one_of("visible hidden collapse"),
    "content-visibility": _one_of("visible hidden auto"),
    "position": _one_of("static relative absolute fixed sticky"),
    "font-size": lambda value: value in FONT_SIZES or (_is_size(value) and not _SIZES.fullmatch(value)),
    "opacity": lambda value: length(value) is not None,
    "transform": _made_of(r"(?:matrix|translate|scale|rotate|skew|perspective)(?:[xyz]|3d)?"),
    "filter": _made_of("blur|brightness|contrast|drop-shadow|grayscale|hue-rotate|invert|opacity|saturate|sepia|url"),
    "clip": _made_of("auto|rect"),
    "clip-path": _made_of("inset|circle|ellipse|polygon|rect|xywh|path|shape|url|[a-z]+-box"),
    "background-image": lambda value: value == "none" or _PICTURE.search(value),
    "text-indent": lambda value: _is_length(value.removesuffix(" hanging").removesuffix(" each-line")),
    **dict.fromkeys(("scale", "translate"), lambda value: all(map(_is_length, words(value)))),
    "rotate": bool,
    "vertical-align": bool,
    "box-shadow": bool,
    **dict.fromkeys(("overflow-x", "overflow-y"), _one_of("visible hidden clip scroll auto overlay")),
    **dict.fromkeys(("color", "background-color", "-webkit-text-fill-color", "-webkit-text-stroke-color"), _is_colour),
    **dict.fromkeys((*_SIDES, "margin-top", "margin-bottom", "margin-left", "margin-right"), _is_length),
    **dict.fromkeys("width height max-width max-height min-width min-height line-height zoom".split(), _is_size),
    **dict.fromkeys((*(f"padding-{side}" for side in _SIDES), "-webkit-text-stroke-width"), _is_size),
    **dict.fromkeys(
        "background-clip background-size text-shadow transition will-change contain color-scheme mix-blend-mode "
        "flex container-type container-name border-image-source backdrop-filter grid-template-rows".split(),
        bool,
    ),
    **dict.fromkeys((f"animation-{name}" for name in ANIMATION_DEFAULTS), bool),
    "white-space": _one_of("normal nowrap pre pre-wrap pre-line break-spaces"),
    "float": _one_of("none left right inline-start inline-end"),
    **dict.fromkeys(("text-decoration-line", "list-style-type", "content"), bool),
}
_ALIASES = {
    "flex-grow": "flex", "border-image": "border-image-source", "-webkit-backdrop-filter": "backdrop-filter",
    "transition-property": "transition", "inline-size": "width", "block-size": "height",
    "max-inline-size": "max-width", "max-block-size": "max-height", "inset-inline-start": "left",
    "inset-inline-end": "right", "inset-block-start": "top", "inset-block-end": "bottom",
    "margin-inline-start": "margin-left", "margin-block-start": "margin-top", "padding-inline-start": "padding-left",
    "margin-inline-end": "margin-right", "text-decoration": "text-decoration-line",
    "-webkit-text-decoration": "text-decoration-line", "list-style": "list-style-type",
    **{
        f"-webkit-{name}": name
        for name in "transform filter clip-path background-clip animation transition opacity".split()
        + [f"animation-{part}" for part in ANIMATION_DEFAULTS]
    },
}  # fmt: skip


def _sides_reader(*names: str) -> Callable[[str], Style | None]:
    """Make the reader of a shorthand that gives two or four sides."""

    def read(value: str) -> Style | None:
        parts = words(value)
        if not 0 < len(parts) <= len(names):
            return None
        return dict(zip(names, four_sides(parts), strict=False))

    return read


def _font(value: str) -> Style | None:
    parts = words(value)
    for at, part in enumerate(parts[:-1]):  # a family must follow, and a bare number before the size is a weight
        if _LONGHANDS["font-size"](part) and not (part.isdecimal() and length(part)):
            line_height = "normal"
            if "/" in parts:
                line_height = "".join(parts[at + 2 : at + 3])
            return {"font-size": part, "line-height": line_height}
    return None


def _background(value: str) -> Style | None:
    found = {"background-color": "transparent", "background-image": "none", "background-clip": "border-box"}
    parts = words(value)
    found["background-size"] = " ".join(parts[parts.index("/") + 1 :][:2]) if "/" in parts else "auto"
    for part in parts:
        if _PICTURE.search(part):
            found["background-image"] = part if found["background-image"] == "none" else "url()"
        elif part == "text":
            found["background-clip"] = part
        elif _is_colour(part):
            found["background-color"] = part
        elif not (_LAYER.fullmatch(part) or _is_length(part)):
            return None
    return found


def _stroke(value: str) -> Style:
    parts = words(value)
    return {
        "-webkit-text-stroke-width": next(filter(_is_size, parts), "0"),
        "-webkit-text-stroke-color": next(filter(_is_colour, parts), "currentcolor"),
    }


def _animation(value: str) -> Style:
    """Each longhand is a list, with a value for each animation."""
    animations: list[Style] = [{}]
    for part in words(value):
        animation = animations[-1]
        if part == ",":
            animations.append({})
        elif seconds(part) is not None:
            animation["delay" if "duration" in animation else "duration"] = part
        elif part in _ANIMATION_KEYWORDS:
            animation[_ANIMATION_KEYWORDS[part]] = part
        elif length(part) is not None:
            animation["iteration-count"] = part
        elif not _EASING.fullmatch(part):
            animation["name"] = part
    return {
        f"animation-{name}": ",".join(animation.get(name, default) for animation in animations)
        for name, default in ANIMATION_DEFAULTS.items()
    }


def seconds(value: str) -> float | None:
    time = re.fullmatch(r"([-+]?[0-9]*\.?[0-9]+)(m?s)", value)
    if time is None:
        return None
    return float(time[1]) / (1000 if time[2] == "ms" else 1)


def _container(value: str) -> Style:
    name, _, kind = value.partition("/")
    return {"container-name": name.strip(), "container-type": kind.strip() or "normal"}


# Each has its reader, and a value that makes the reader name all of its longhands.
_SHORTHANDS: dict[str, tuple[Callable[[str], Style | None], str]] = {
    "margin": (_sides_reader(*(f"margin-{side}" for side in _SIDES)), "0"),
    "padding": (_sides_reader(*(f"padding-{side}" for side in _SIDES)), "0"),
    "margin-inline": (_sides_reader("margin-left", "margin-right"), "0"),
    "inset": (_sides_reader(*_SIDES), "0"),
    "inset-inline": (_sides_reader("left", "right"), "0"),
    "inset-block": (_sides_reader("top", "bottom"), "0"),
    "overflow": (_sides_reader("overflow-x", "overflow-y"), "auto"),
    "font": (_font, "0 a"),
    "background": (_background, "none"),
    "-webkit-text-stroke": (_stroke, "0"),
    "animation": (_animation, "none"),
    "font-size-adjust": (lambda value: {"font-size": "0"} if length(value) == 0 else None, "none"),
    "container": (_container, "none"),
    "all": (lambda value: dict.fromkeys(_LONGHANDS, value) if not value else None, ""),
}
_KNOWN_PROPERTIES = frozenset([*_LONGHANDS, *_ALIASES, *_SHORTHANDS])


def longhands(name: str, value: str) -> Style:
    """Return what one declaration sets, which is nothing if it is not valid."""
    return _longhands(f"{name}:{value}")


@cached_by_text
def _longhands(declaration: str) -> Style:
    name, _, value = declaration.partition(":")
    name = _ALIASES.get(name, name)
    value = _SPACES.sub(" ", value.lower()).strip(" ")
    if not value:
        return {}
    if name not in _SHORTHANDS:
        if value in WIDE_KEYWORDS or _LONGHANDS[name](value):
            return {name: value}
        return {}
    read, sample = _SHORTHANDS[name]
    if value in WIDE_KEYWORDS:
        return {longhand: value for longhand in read(sample) or () if longhand in _LONGHANDS}
    found = {}
    for longhand, part in (read(value) or {}).items():
        if longhand not in _LONGHANDS:
            continue
        if not (part and _LONGHANDS[longhand](part)):
            return {}
        found[longhand] = part
    return found


def is_supported(name: str, value: str) -> bool:
    """A property that is not read here is taken to be supported, unless it is another browser's."""
    if name in _KNOWN_PROPERTIES and "var(" not in value:
        return bool(longhands(name, value))
    return not name.startswith(("-moz-", "-ms-", "-o-", "-webkit-touch-", "-webkit-overflow-"))


def has_variable(value: str) -> bool:
    return "(" in value and "var(" in value.lower()


@cached_by_text
def block_of(text: str) -> Block:
    """Read the inside of a rule's braces, or a `style` attribute."""
    try:
        declarations = _split(text)
    except (RecursionError, _TooLong):
        return TOO_COMPLEX
    important = [each for each in declarations if each.is_important]
    if important:
        declarations = [each for each in declarations if not each.is_important]
    return Block(_declarations_of(declarations), _declarations_of(important))


class _TooLong(Exception):
    pass


class _Declaration(Struct, frozen=True, gc=False):
    is_important: bool
    longhands: tuple[tuple[str, str], ...] = ()
    uses_variables: bool = False
    variable: tuple[str, str] | None = None  # the one that it defines


def _declarations_of(declarations: list[_Declaration]) -> Declarations:
    if not declarations:
        return _NO_DECLARATIONS
    found: list[tuple[str, str]] = []
    variables = {}
    uses_variables = False
    for each in declarations:
        if each.variable is None:
            found += each.longhands
            uses_variables |= each.uses_variables
        else:
            variables[each.variable[0]] = each.variable[1]
    return Declarations(tuple(found), variables, uses_variables)


def _split(text: str) -> list[_Declaration]:
    """Return the declarations that matter here."""
    without_urls = text
    if "url(" in text and "/*" not in text and "\\" not in text:
        without_urls = _URL.sub("url()", text)
    if _PLAIN.fullmatch(without_urls):
        return list(filter(None, map(_plain_declaration, without_urls.split(";"))))
    return [_declaration(*each) for each in _split_with_tinycss2(text)]


@cached_by_text
def _plain_declaration(text: str) -> _Declaration | None:
    name, colon, value = text.partition(":")
    name = name.strip(_SPACE)
    if not name.startswith("--"):  # the name of a variable keeps its case
        name = name.lower()
        if name not in _KNOWN_PROPERTIES:
            return None
    value, bang, flag = value.partition("!")
    if not colon or (bang and flag.strip(_SPACE).lower() != "important"):
        return None
    return _declaration(name, value.strip(_SPACE), bool(bang))


def _declaration(name: str, value: str, is_important: bool) -> _Declaration:
    if name.startswith("--"):
        return _Declaration(is_important, variable=(name, value))
    if len(value) > MAX_VALUE:
        raise _TooLong
    if has_variable(value):
        return _Declaration(is_important, ((name, value),), uses_variables=True)
    return _Declaration(is_important, tuple(longhands(name, value).items()))


def _split_with_tinycss2(text: str) -> list[tuple[str, str, bool]]:
    found = []
    for node in tinycss2.parse_blocks_contents(text):
        if node.type != "declaration":
            continue
        if node.name.startswith("--"):
            found.append((node.name, _written(node.value), node.important))
        elif node.lower_name in _KNOWN_PROPERTIES:
            found.append((node.lower_name, _written(node.value), node.important))
    return found


def _written(nodes: list[Node]) -> str:
    """Write a value again without its escapes, comments and URLs."""
    pieces = []
    for node in nodes:
        if node.type == "url" or (node.type == "function" and node.lower_name == "url"):
            pieces.append("url()")
        elif node.type == "function":
            pieces.append(f"{node.lower_name}({_written(node.arguments)})")
        else:
            pieces.append(" " if node.type == "comment" else node.serialize())
    return "".join(pieces).strip(_SPACE)


@cached_by_text
def flat_colour(image: str) -> str | None:
    """Return the colour of a gradient whose stops are all alike."""
    stops = [part for name, parts in functions_in(image) if "gradient" in name for part in parts if colour(part)]
    found = [each for stop in stops if (each := colour(stop))]
    is_flat = found and all(each.is_near(found[0]) and each.alpha == found[0].alpha for each in found)
    return stops[0] if is_flat else None

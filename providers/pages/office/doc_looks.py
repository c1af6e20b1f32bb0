"""How each character of a Word 97 document looks ([MS-DOC]). A place is a byte's offset in the main stream."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cache

from .compound import number_at
from .looks import SMALLEST_SEEN, Look, is_white, rise_of

Properties = dict[int, bytes]  # each operand, by the number of its property (2.6)

_DELETED, _HIDDEN, _STRUCK, _STRUCK_TWICE = 0x0800, 0x083C, 0x0837, 0x2A53
_SIZE, _RISE, _FONT, _SYMBOL, _STYLE = 0x4A43, 0x2A48, 0x4A4F, 0x6A09, 0x4A30
_NAMED_COLOUR, _COLOUR, _HIGHLIGHT, _IN_A_TABLE = 0x2A42, 0x6870, 0x2A0C, 0x2416
_SHADINGS, _OLD_SHADINGS = (0xCA71, 0xC64D), (0x4866, 0x442D)  # of letters, and of a paragraph
_LIFT, _PLACE_IN_DATA = 0x4845, 0x6A03
_TABLE_DEFINITION = 0xD608
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)  # by the top three bits of a property's number. With 0, a byte says.
_SHORT_FORMS = {0x41: _DELETED, 0x57: _STRUCK, 0x5C: _HIDDEN, 0x62: _NAMED_COLOUR, 0x68: _RISE}  # 2.9.215
_WHITE = 8  # among the named colours
_AS_THE_STYLE, _NOT_AS_THE_STYLE = b"\x80", b"\x81"
_PAGE = 512
_MAX_CHAIN = 20  # of styles that are based on one another, which may be a circle
_PARAGRAPH_STYLE, _CHARACTER_STYLE = 1, 2


def properties_in(data: bytes) -> Properties:
    found, at = {}, 0
    while at + 2 < len(data):
        number = number_at(data, at, 2)
        at += 2
        size = _OPERAND_SIZES[number >> 13]
        if number == _TABLE_DEFINITION:
            size = int.from_bytes(data[at : at + 2], "little") + 1
        elif not size:
            size, at = data[at], at + 1
        found[number] = data[at : at + size]
        at += size
    return found


def place_in_data(letters: bytes) -> int | None:
    """Return where the stream named Data has more about a character with these properties."""
    place = properties_in(letters).get(_PLACE_IN_DATA)
    return None if place is None else int.from_bytes(place, "little")


class Stretches:
    """The properties of each stretch of letters, or of each paragraph. They are kept in pages of the main stream."""

    def __init__(self, main: bytes, index: bytes, *, of_paragraphs: bool) -> None:
        self._starts, self._properties = [0], [b""]
        count = max(len(index) - 4, 0) // 8
        pages = dict.fromkeys(number_at(index, 4 * (count + 1 + at), 4) for at in range(count))
        for number in pages:
            page = main[number * _PAGE : (number + 1) * _PAGE]
            for start, properties in _stretches_in(page, of_paragraphs):
                self._starts.append(start)
                self._properties.append(properties)

    def at(self, place: int) -> tuple[bytes, int]:
        """Return the properties, and the place where they end."""
        after = bisect_right(self._starts, place)
        end = self._starts[after] if after < len(self._starts) else 1 << 40
        return self._properties[after - 1], max(end, place + 1)


def _stretches_in(page: bytes, of_paragraphs: bool) -> Iterator[tuple[int, bytes]]:
    count = number_at(page, _PAGE - 1, 1)
    if not count:  # the page has been wiped, and with it what says which text is hidden
        raise EOFError
    for at in range(count):
        start = 2 * number_at(page, 4 * (count + 1) + at * (13 if of_paragraphs else 1), 1)
        size = page[start] if start else 0
        if of_paragraphs and start:  # it counts pairs of bytes, in one of two ways
            start, size = (start, 2 * size - 1) if size else (start + 1, 2 * page[start + 1])
        yield number_at(page, 4 * at, 4), page[start + 1 : start + 1 + size]
    yield number_at(page, 4 * count, 4), b""


class Looks:
    def __init__(self, styles: bytes, fonts: bytes, shared: list[bytes]) -> None:
        self._styles = _styles_in(styles)
        self._fonts = list(_fonts_in(fonts))
        self._shared = shared  # properties that whole pieces of the text refer to
        self.of = cache(self._of)

    def _of(self, letters: bytes, paragraph: bytes, of_piece: int, on_white: bool) -> tuple[Look, str, bool]:
        """Return the look, the symbol that stands in each character's place, and whether it is marked as gone."""
        own = properties_in(letters) | self._of_piece(of_piece)
        found = self._of_style(int.from_bytes(paragraph[:2], "little")) | properties_in(paragraph[2:])
        if _STYLE in own:
            _apply(self._of_style(int.from_bytes(own[_STYLE], "little")), found)
        _apply(own, found)

        def value(number: int, default: int = 0) -> int:
            return int.from_bytes(found[number], "little") if number in found else default

        font, symbol = value(_FONT, -1), ""
        if _SYMBOL in found:
            font, symbol = value(_SYMBOL) & 0xFFFF, chr(value(_SYMBOL) >> 16)
        is_gone = bool(value(_HIDDEN) or value(_DELETED))
        blends = on_white and _has_white_letters(found) and not (value(_IN_A_TABLE) or _is_shaded(found))
        look = Look(
            font=self._fonts[font] if 0 <= font < len(self._fonts) else "",
            is_struck=bool(value(_STRUCK) or value(_STRUCK_TWICE)),
            rise={1: 1, 2: -1}.get(value(_RISE)) or rise_of(value(_LIFT), value(_SIZE, 20)),
            is_hidden=is_gone or blends or value(_SIZE, 20) < 2 * SMALLEST_SEEN,
        )
        return look, symbol, is_gone

    def _of_piece(self, modifier: int) -> Properties:
        if modifier & 1:
            return properties_in(self._shared[modifier >> 1])
        number = _SHORT_FORMS.get(modifier >> 1 & 0x7F)
        return {number: bytes([modifier >> 8])} if number else {}

    def _of_style(self, number: int) -> Properties:
        chain: list[Properties] = []
        while number in self._styles and len(chain) < _MAX_CHAIN:
            number, own = self._styles[number]
            chain.append(own)
        found: Properties = {}
        for own in reversed(chain):
            _apply(own, found)
        return found


def _apply(own: Properties, found: Properties) -> None:
    if _NAMED_COLOUR in own:
        found.pop(_COLOUR, None)
    for number, operand in own.items():
        is_a_switch = number in (_DELETED, _HIDDEN, _STRUCK)
        if is_a_switch and operand == _NOT_AS_THE_STYLE:
            found[number] = b"\0" if any(found.get(number, b"")) else b"\1"
        elif not (is_a_switch and operand == _AS_THE_STYLE):
            found[number] = operand


def _has_white_letters(found: Properties) -> bool:
    if _COLOUR in found:
        return _is_white(found[_COLOUR])
    return found.get(_NAMED_COLOUR) == bytes([_WHITE])


def _is_white(colour: bytes) -> bool:
    """Its last byte is set if it is left to the program."""
    return len(colour) == 4 and not colour[3] and is_white(*colour[:3])


def _is_shaded(found: Properties) -> bool:
    for number in _SHADINGS:
        behind, pattern = found.get(number, b"")[4:8], found.get(number, b"")[8:]
        if behind and (pattern not in (b"\0\0", b"\xff\xff") or not (behind[-1] or _is_white(behind))):
            return True
    for number in _OLD_SHADINGS:
        if int.from_bytes(found.get(number, b""), "little") >> 5 not in (0, _WHITE, 0x7FF):
            return True
    return found.get(_HIGHLIGHT, b"\0") not in (b"\0", bytes([_WHITE]))


def _styles_in(table: bytes) -> dict[int, tuple[int, Properties]]:
    """Return the number of each style's base, and its own properties (2.9.271)."""
    styles = {}
    count, fixed_size = number_at(table, 2, 2), number_at(table, 4, 2)
    at = 2 + number_at(table, 0, 2)
    for number in range(count):
        size = number_at(table, at, 2)
        style = table[at + 2 : at + 2 + size]
        at += 2 + size + size % 2
        if not style:
            continue
        base, kind = divmod(number_at(style, 2, 2), 16)
        place = fixed_size + 4 + 2 * number_at(style, fixed_size, 2)  # after its name
        own: Properties = {}
        for skipped in {_PARAGRAPH_STYLE: (2, 0), _CHARACTER_STYLE: (0,)}.get(kind, ()):
            length = int.from_bytes(style[place : place + 2], "little")
            own |= properties_in(style[place + 2 + skipped : place + 2 + length])
            place += 2 + length + length % 2
        styles[number] = base, own
    return styles


def _fonts_in(table: bytes) -> Iterator[str]:
    at, name_at = 4, 40
    while at < len(table):
        end = at + 1 + table[at]
        yield table[at + name_at : end].decode("utf-16-le", "replace").partition("\0")[0]
        at = end

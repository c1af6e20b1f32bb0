"""A form's boxes to tick and lists to choose from. Each format keeps their state apart from the text."""

import struct
from dataclasses import dataclass, field

_BOX, _LIST = 1, 2
_UNSET = 25  # as the result, it says that the default holds


@dataclass(slots=True)
class FormField:
    """As Word numbers these in DOC and RTF ([MS-DOC], 2.9.78)."""

    kind: int = 0
    result: int = _UNSET
    default: int = 0
    choices: list[str] = field(default_factory=list)

    @property
    def shown(self) -> str:
        """It is empty for a field to type in, whose text is a part of the document's."""
        state = self.default if self.result == _UNSET else self.result
        if self.kind == _BOX:
            return box(is_ticked=state > 0)
        if self.kind == _LIST and 0 <= state < len(self.choices):
            return self.choices[state]
        return ""


def box(*, is_ticked: bool) -> str:
    return "☒" if is_ticked else "☐"


def form_field_at(data: bytes, at: int) -> FormField:
    """`data` is the stream of that name in a Word 97 document."""
    at += struct.unpack_from("<H", data, at + 4)[0]  # the size of a head that says nothing here
    version, bits = struct.unpack_from("<IH", data, at)
    found = FormField(kind=bits & 3, result=bits >> 2 & 31)
    if version != 0xFFFFFFFF or found.kind not in (_BOX, _LIST):
        return FormField()
    _, at = _text_at(data, at + 10)  # its name, which ends in a zero
    found.default = struct.unpack_from("<H", data, at + 2)[0]
    at += 4
    if found.kind == _LIST:
        for _ in range(5):  # its format, two texts of help and two macros
            at = _text_at(data, at)[1] + 2
        count = min(struct.unpack_from("<H", data, at + 2)[0], _UNSET)
        at += 6
        for _ in range(count):
            choice, at = _text_at(data, at)
            found.choices.append(choice)
    return found


def _text_at(data: bytes, at: int) -> tuple[str, int]:
    """Return it, and where it ends."""
    end = at + 2 + 2 * min(struct.unpack_from("<H", data, at)[0], 255)
    return data[at + 2 : end].decode("utf-16-le", "replace"), end

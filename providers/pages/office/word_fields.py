"""Word's fields: the parts of a text that it works out itself, such as links and the boxes of a form."""

import re
from dataclasses import dataclass

from .archive import Element, name_of, number_in, value_of
from .form_fields import box
from .word_styles import is_on, properties_in

# The address, in quotes or bare, and then a place in that document after the switch \l
_LINK = re.compile(r'\s*HYPERLINK\s*(?:"([^"]*)"|([^\s\\]\S*))?(?:.{0,200}?\\l\s*"([^"]*)")?')
_MAX_INSTRUCTION = 8000
_MAX_NESTING = 9  # so far out is a link looked for


@dataclass(slots=True)
class _Field:
    instruction: str = ""
    target: str = ""  # it is known once the instruction has ended


class OpenFields:
    """A field is no element around its runs. Marks among the runs begin it, end its instruction, and end it."""

    def __init__(self) -> None:
        self._fields: list[_Field] = []

    @property
    def target(self) -> str:
        """Where the text that comes now links to, if anywhere."""
        for field in reversed(self._fields[-_MAX_NESTING:]):
            if field.target:
                return field.target
        return ""

    def mark(self, element: Element) -> str:
        """Take a `fldChar`, and return the text that it shows."""
        kind = value_of(element, "fldCharType")
        if kind == "begin":
            self._fields.append(_Field())
            return _chosen_in(element)
        if self._fields and kind == "separate":
            self._fields[-1].target = target_in(self._fields[-1].instruction)
        elif self._fields:
            self._fields.pop()
        return ""

    def instruct(self, text: str) -> None:
        if self._fields:
            field = self._fields[-1]
            field.instruction = (field.instruction + text)[:_MAX_INSTRUCTION]


def target_in(instruction: str) -> str:
    link = _LINK.match(instruction)
    if link is None:
        return ""
    address = link[1] or link[2] or ""
    if link[3]:
        return f"{address}#{link[3]}"
    return address


def _chosen_in(field: Element) -> str:
    """Return the state of a box to tick, or of a list to choose from."""
    control = next(field.iter("{*}checkBox", "{*}ddList"), None)
    if control is None:
        return ""
    state = properties_in(control)
    if name_of(control) == "ddList":
        index = number_in(state.get("result", state.get("default", "0")))
        return "".join(map(value_of, control.findall("{*}listEntry")[index : index + 1]))
    is_ticked = is_on(state, "checked") or ("checked" not in state and is_on(state, "default"))
    return box(is_ticked=is_ticked)

"""Run input comes from someone else. It is closed: an unknown field or a wrong type is refused by name."""

from typing import TypeVar

import msgspec

from pinned_http import Refused

T = TypeVar("T")


class Input(msgspec.Struct, forbid_unknown_fields=True):
    pass


def closed(given: object, shape: type[T]) -> T:
    try:
        # Going through JSON also refuses what cannot be written back, such as half of a surrogate pair.
        return msgspec.json.decode(msgspec.json.encode(given), type=shape)
    except (msgspec.MsgspecError, UnicodeError, TypeError, RecursionError, OverflowError) as error:
        fields = ", ".join(field.name for field in msgspec.structs.fields(shape)) or "none"  # type: ignore[arg-type]
        raise Refused(f"invalid input: {str(error)[:300]}; the fields are: {fields}", reason="invalid_input") from None

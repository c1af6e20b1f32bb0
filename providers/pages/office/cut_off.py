"""A compound file whose end is missing. Its list of streams was there, so not even its format can be told."""

from ..document.body import Body
from ..document.reading import Reading
from .archive import unreadable


def read(_body: Body) -> Reading:
    raise unreadable("the Office file is damaged: its end is missing")

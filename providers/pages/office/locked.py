"""An Office file with a password is a compound file, which holds the real one in cipher."""

from ..document.body import Body
from ..document.reading import Reading
from .archive import unreadable


def read(_body: Body) -> Reading:
    raise unreadable("the document needs a password")

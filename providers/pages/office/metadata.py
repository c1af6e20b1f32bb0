"""What an office document or a book says of itself. All of these formats use the Dublin Core's names."""

from ..document.reading import Metadata
from .archive import Archive, Element

_MAX_FIELD = 1000
_LENGTH_OF_A_DATE = len("2000-01-01")


def metadata_in(root: Element | None) -> Metadata:
    if root is None:
        return Metadata()
    date = _first(root, "date", "created", "creation-date")
    return Metadata(
        title=_first(root, "title"),
        author=_first(root, "creator"),
        published=date and date[:_LENGTH_OF_A_DATE],
        language=_first(root, "language"),
        description=_first(root, "description"),
    )


def office_metadata(archive: Archive) -> Metadata:
    return metadata_in(archive.related_tree("", "core-properties"))


def _first(root: Element, *names: str) -> str | None:
    for name in names:
        for element in root.iter(f"{{*}}{name}"):
            if element.text and element.text.strip():
                return " ".join(element.text[:_MAX_FIELD].split())
    return None

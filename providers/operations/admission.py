"""Which `web.fetch` inputs are taken on, decided from the input alone and before any I/O."""

from dataclasses import dataclass
from urllib.parse import unquote

from pinned_http import URL, Refused

from ..rules.suffixes import BINARY_SUFFIXES

LIGHT, MEDIUM = 256 * 1024, 2 * 1024 * 1024

_DATA = ("json", "xml", "atom", "rss", "csv")
_REMEDIES = {
    "js_rendered": 'use read with render="always"',
    "binary": "use download, or read for the text of a PDF",
    "static_html": f"lower max_bytes to {MEDIUM}, or use read or download",
}


@dataclass(frozen=True, slots=True)
class Bucket:
    source_kind: str
    access: str
    page_weight: str

    @property
    def claimed(self) -> bool:
        return self.source_kind == "api_json" or (self.source_kind == "static_html" and self.page_weight != "heavy")

    def admit(self) -> None:
        if not self.claimed:
            remedy = _REMEDIES[self.source_kind]
            message = f"web.fetch does not take on {self}"
            raise Refused(message, reason="unclaimed_bucket", input_bucket=str(self)).advise(remedy)

    def __str__(self) -> str:
        return f"source_kind={self.source_kind};access={self.access};page_weight={self.page_weight}"


def bucket_of(
    url: URL, *, expected_format: str, render: bool, credentialed: bool, paced: bool, max_bytes: int
) -> Bucket:
    path = unquote(url.path).lower()
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    if render:
        kind = "js_rendered"
    elif expected_format == "bytes" or (dot and suffix in BINARY_SUFFIXES):
        kind = "binary"
    elif expected_format in ("json", "csv") or (dot and suffix in _DATA) or "/api/" in path:
        kind = "api_json"
    else:
        kind = "static_html"
    access = "authenticated" if credentialed else "rate_limited" if paced else "public"
    return Bucket(kind, access, "light" if max_bytes <= LIGHT else "medium" if max_bytes <= MEDIUM else "heavy")

"""What the end of a URL's path says of its content."""

import re

from pinned_http import URL

BINARY_SUFFIXES = (
    "pdf doc docx xls xlsx ppt pptx odt ods odp rtf epub png jpg jpeg gif webp avif bmp ico tif tiff svg heic "
    "mp3 wav ogg oga flac m4a aac opus mp4 m4v mov avi mkv webm mpg mpeg "
    "zip gz tgz bz2 xz zst tar 7z rar jar whl iso dmg deb rpm exe"
).split()
_DOCUMENTS = frozenset("pdf docx doc odt rtf xlsx xls ods pptx ppt odp epub".split())
_FILES = frozenset({*BINARY_SUFFIXES, *"css js mjs map woff woff2 ttf otf wasm inv".split()}) - _DOCUMENTS
# Manuals have pages named `node.js`, `Array.map` and `List.zip`.
_ALSO_NAMES = frozenset("css js mjs map wasm inv zip tar jar iso exe".split())
_PLAINLY_A_FILE = re.compile(r"(?i)(\.min|\.js|\.css|\d\.\d[^/]*)\.\w+$")


def is_named_as_a_file(url: URL) -> bool:
    return url.path.rpartition(".")[2].lower() in _FILES


def may_be_a_page(url: URL) -> bool:
    suffix = url.path.rpartition(".")[2].lower()
    return suffix not in _FILES or (suffix in _ALSO_NAMES and not _PLAINLY_A_FILE.search(url.path[-200:]))

"""A file name for each URL. No two URLs get the same one, even where case is ignored, and none leaves the folder."""

import hashlib
import re
from urllib.parse import unquote

from pinned_http import URL

from ...rules.concealed import Concealed

# Lower case only, with no ~, so that a plain name can equal no other name.
_PLAIN = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[a-z0-9_](?:[a-z0-9_.-]{0,78}[a-z0-9_-])?")
_MAX_FOLDERS = 8
LONGEST_SHORT_NAME = 130  # with the folder of its site
_NOTHING = Concealed(False, frozenset(), False)


def file_name(url: URL, concealed: Concealed = _NOTHING) -> str:
    """Relative, with forward slashes. A part that is not plain, or holds a secret, gets a digest of what it was."""
    *folders, last = url.path[1:].split("/", _MAX_FOLDERS)
    names = [_site_folder(url, concealed)]
    for place, folder in enumerate(folders):
        if place in concealed.segments:
            names.append(_hidden(folder))
        else:
            # A folder must not get the name of a page's file.
            names.append(_part(folder, plain=not folder.endswith(".md")))

    if url.query is not None:
        last += f"?{url.query}"
    if url.fragment is not None:
        last += f"#{url.fragment}"
    if concealed.query or any(place >= len(folders) for place in concealed.segments):
        names.append(_hidden(last))
    elif last:
        names.append(_part(last, plain=last != "index"))
    else:
        names.append("index")
    return "/".join(names) + ".md"


def short_file_name(name: str) -> str:
    """For a name whose whole path would be longer than the system allows."""
    return f"{name.partition('/')[0]}/long~{_digest(name)}.md"


def _site_folder(url: URL, concealed: Concealed) -> str:
    if concealed.origin:
        return _hidden(url.origin)
    # A host must not get the name of the index.
    name = _part(url.host, plain=not url.host.endswith(".jsonl"))
    if (url.scheme, url.port) != ("https", 443):
        name += f"~{url.scheme}-{url.port}"
    return name


def _part(text: str, *, plain: bool) -> str:
    if plain and _PLAIN.fullmatch(text):
        return text
    readable = re.sub(r"[^A-Za-z0-9_-]+", "-", unquote(text))[:60].strip("-")
    return f"{readable}~{_digest(text)}"


def _hidden(text: str) -> str:
    return f"redacted~{_digest(text)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]

"""A file name for each URL. No two URLs get the same one, even where case is ignored, and none leaves the folder."""

import hashlib
import re
from urllib.parse import unquote

from pinned_http import URL

from ..rules.concealed import Concealed

# Lower case only, with no ~, so that a plain name can equal no other name.
_PLAIN = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[a-z0-9_](?:[a-z0-9_.-]{0,78}[a-z0-9_-])?")
_MAX_FOLDERS = 8
_NOTHING = Concealed(False, frozenset(), False)


def file_name(url: URL, concealed: Concealed = _NOTHING) -> str:
    """Relative, with forward slashes. A part that is not plain, or holds a secret, gets a digest of what it was."""
    *folders, last = url.path[1:].split("/", _MAX_FOLDERS)
    site = _part(url.host, plain=not url.host.endswith(".jsonl"))
    site += "" if (url.scheme, url.port) == ("https", 443) else f"~{url.scheme}-{url.port}"
    last += "" if url.query is None else f"?{url.query}"
    names = [
        _hidden(url.origin) if concealed.origin else site,
        *(
            _hidden(folder) if at in concealed.segments else _part(folder, plain=not folder.endswith(".md"))
            for at, folder in enumerate(folders)
        ),
    ]
    if concealed.query or any(at >= len(folders) for at in concealed.segments):
        return "/".join([*names, f"{_hidden(last)}.md"])
    return "/".join([*names, f"{_part(last, plain=last != 'index') if last else 'index'}.md"])


def _part(text: str, *, plain: bool) -> str:
    if plain and _PLAIN.fullmatch(text):
        return text
    return f"{re.sub(r'[^A-Za-z0-9_-]+', '-', unquote(text))[:60].strip('-')}~{_digest(text)}"


def _hidden(text: str) -> str:
    return f"redacted~{_digest(text)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]

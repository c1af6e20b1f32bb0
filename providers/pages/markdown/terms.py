"""What is looked for, when someone asks for some words."""

import re

_MAX_TERMS = 12
_UNSPACED = "\u2e80-\ud7ff"  # Chinese, Japanese and Korean
_WORD = re.compile(f"[^\\W{_UNSPACED}]+")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_ENDING = re.compile("(?<=[a-z]{4})(?:ing|ed|es|s)$")


def terms_of(query: str) -> list[str]:
    """The query as a whole, each word less a common ending, and pairs of characters where a script has no spaces."""
    query = " ".join(query.lower().split())
    terms = [query.strip("\"'")]
    terms += [_ENDING.sub("", word) for word in _WORD.findall(query)]
    for run in _UNSPACED_RUN.findall(query):
        # A character that stands alone is a term by itself.
        pairs = max(len(run) - 1, 1)
        terms += [run[at : at + 2] for at in range(pairs)]
    distinct = [term for term in dict.fromkeys(terms) if term]
    return distinct[:_MAX_TERMS]

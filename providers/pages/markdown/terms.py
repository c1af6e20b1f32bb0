"""What is looked for, when someone asks for some words."""

import re

_MAX_TERMS = 12
_DENSE = "\u2e80-\ud7ff"


def terms_of(query: str) -> list[str]:
    """The query as a whole, each word less a common ending, and pairs of characters where a script has no spaces."""
    lower = " ".join(query.lower().split())
    words = [re.sub("(?<=[a-z]{4})(?:ing|ed|es|s)$", "", word) for word in re.findall(f"[^\\W{_DENSE}]+", lower)]
    pairs = [run[at : at + 2] for run in re.findall(f"[{_DENSE}]+", lower) for at in range(max(len(run) - 1, 1))]
    return list(dict.fromkeys(filter(None, [lower.strip("\"'"), *words, *pairs])))[:_MAX_TERMS]

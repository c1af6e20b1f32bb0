"""Compares the words of PDFs with those that `pdftotext` finds. Each that we lack has to be counted as left out.

python -m tests.judge.poppler FILE_OR_FOLDER...
"""

import re
import subprocess
import sys
import unicodedata
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from pinned_http import Error
from pinned_providers import Session


class Comparison(NamedTuple):
    words: int
    lacking: list[str]  # from the whole page, so that running heads are not among them
    hidden: int  # characters, as we count them
    uncounted: int  # letters that only the whole page has, beyond those that we count as omitted

    @property
    def holds(self):
        return sum(map(len, self.lacking)) <= self.hidden and not self.uncounted


def words_of(text):
    """Accents go, since a PDF may draw one apart from its letter."""
    bare = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return re.findall(r"[^\W_]+", bare.lower().replace("ı", "i"))


def compare(web, path):
    theirs = words_of(subprocess.run(["pdftotext", "-raw", path, "-"], capture_output=True, check=True).stdout.decode())
    whole, usual = (web.extract(path, whole_page=each, links=False) for each in (True, False))
    ours = words_of(whole.markdown)
    # The two may part or join a word differently, as at a hyphen or a power. Its letters are then there all the same.
    joined, spare = "".join(ours), Counter("".join((Counter(ours) - Counter(theirs)).elements()))
    lacking = []
    for word in (Counter(theirs) - Counter(ours)).elements():
        if Counter(word) <= spare and (word in joined or len(word) < 40):
            spare -= Counter(word)
        else:
            lacking.append(word)
    left_out = len(joined) - len("".join(words_of(usual.markdown)))
    return Comparison(len(theirs), lacking, whole.hidden, max(left_out - usual.omitted, 0))


def main():
    paths = [path for name in map(Path, sys.argv[1:]) for path in ([name] if name.is_file() else name.rglob("*.pdf"))]
    total = Counter()
    with Session(timeout=300) as web:
        for path in sorted(paths):
            try:
                found = compare(web, path)
            except (Error, subprocess.CalledProcessError) as error:
                print(path.name, error)
                continue
            total.update(files=1, holding=found.holds, words=found.words, lacking=len(found.lacking))
            total["lacking, and not counted"] += len(found.lacking) * (not found.holds)
            if not found.holds:
                print(
                    path.name, len(found.lacking), "of", found.words, found.lacking[:12], found.hidden, found.uncounted
                )
    print(dict(total))


if __name__ == "__main__":
    main()

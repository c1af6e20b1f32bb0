"""What makes a passage a good answer to some words. A mirror's index and `find_pages` both go by this."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from unicodedata import normalize

# What a word counts for in a section's own heading, and in those above it, where it counts 1 in the text
OF_A_HEADING, OF_A_PLACE = 3, 2
COMMON = frozenset(
    "a an and are as at be by can do does for from get how i if in into is it its me my of on or should that the their "
    "them they this to use was what when where which who why will with you your".split()
)
_UNSPACED = "\u0e00-\u0eff\u2e80-\ud7ff"  # Thai, Lao, Chinese, Japanese and Korean
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])+")  # India's vowel signs are no letters to Python
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c2\u064b-\u065f\u0670]")  # with Hebrew's and Arabic's
_LANGUAGE = re.compile(r"(?<![\w#+])([cfg])(\+\+|#)(?![a-z#+])")  # such as C++ and F#
_NAME = re.compile(r"[^\W_]+(?:[._:-]+[^\W_]+)+")  # such as os.path or read_page
_MAX_WORDS = 24
_HISTORY = 0.7  # a factor for release notes, which mention everything
_OF_HISTORY = re.compile(r"(?i)/(whats-?new|change-?log|release[-_]?notes|releases?|changes|history)\b")
_ENDINGS = "ations?|ating|ated|ates?|ingly|ings?|ions?|ies|ied|ly|ed|es|e|y"
_ENDING = re.compile(f"(?<=[a-z]{{3}})(?:{_ENDINGS}|(?<!s)s)$")
_USUAL_LENGTH, _FULL_LENGTH = 900, 1500  # characters of a section


def as_indexed(text: str) -> str:
    """Where a script has no spaces, each character is a word."""
    text = _folded(text)
    return text if text.isascii() else _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)


def _folded(text: str) -> str:
    if not text.isascii():
        text = normalize("NFC", _ACCENTS.sub("", normalize("NFKD", text)))
    return _LANGUAGE.sub(lambda name: name[1] + ("sharp" if name[2] == "#" else "plusplus") + " ", text.casefold())


def words_of(query: str) -> list[str]:
    words = _WORD.findall(_UNSPACED_RUN.sub(" ", query.lower()))
    words = [word for word in words if word not in COMMON] or words
    for run in _UNSPACED_RUN.findall(query):
        words += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
    return list(dict.fromkeys(words))[:_MAX_WORDS]


def phrases_of(query: str) -> list[str]:
    """Each word, and each name of several parts."""
    query = _folded(query)
    names = [" ".join(_WORD.findall(name)) for name in _NAME.findall(query)[:_MAX_WORDS]]
    return list(dict.fromkeys(as_indexed(each).strip() for each in (*words_of(query), *names)))


def weight_of(url: str) -> float:
    return _HISTORY if _OF_HISTORY.search(url) else 1


def weight_of_passage(length: int, in_links: int) -> float:
    """BM25 favours a short text. But one line seldom answers a question, and a list of links never does."""
    return math.pow(min(length / _FULL_LENGTH, 1), 0.15) * (1 - 0.5 * min(in_links / length, 1))


def of_a_page(worths: Iterable[float]) -> float:
    """Its best section counts most, and the next ones show that the page is about the matter."""
    return sum(worth * share for worth, share in zip(sorted(worths, reverse=True), (1, 0.3, 0.15, 0.1), strict=False))


def stem_of(word: str) -> str:
    """Roughly. What is left is the start of the word's other forms."""
    stem = _ENDING.sub("", word)
    return stem[:-1] if len(stem) > 3 and stem != word and stem[-1] == stem[-2] and stem[-1] not in "ls" else stem


class Scorer:
    """BM25, for sections that are in no index. `rarities` are those of the stems of the words."""

    def __init__(self, rarities: Mapping[str, float]) -> None:
        self._rarities = rarities
        stems = "|".join(map(re.escape, sorted(rarities, key=len, reverse=True))) or "(?!)"
        self._pattern = re.compile(f"(?<![a-z0-9])({stems})(?:[bdglmnprt]?(?:{_ENDINGS}|ers?)|s)?(?![a-z0-9])")

    def counts_in(self, text: str) -> Counter[str]:
        return Counter(self._pattern.findall(text.lower()))

    def worth_of(self, heading: str, place: str, text: str) -> float:
        in_heading, in_place, in_text = map(self.counts_in, (heading, place, text))
        damping = 1.2 * (0.4 + 0.6 * len(text) / _USUAL_LENGTH)
        worth = 0.0
        for stem in in_heading.keys() | in_place.keys() | in_text.keys():
            count = OF_A_HEADING * in_heading[stem] + OF_A_PLACE * in_place[stem] + in_text[stem] / damping
            worth += self._rarities[stem] * count / (1 + count)
        return worth

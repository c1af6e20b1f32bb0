"""Ranking a manual's pages by the index that its own search box uses. Sphinx and MkDocs each publish one."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from math import log

import msgspec

from .relevance import Scorer, of_a_page, stem_of, weight_of, words_of

SPHINX, MKDOCS = "searchindex.js", "search/search_index.json"
MAX_BYTES = 16 * 1024 * 1024
_MOST = 50  # pages
_LONGEST_ENDING = 6
_TAG = re.compile(r"<[^<>]*+>")
_DOTTED = re.compile(r"\w++(?:\.\w++)++")
_BARE_KEY = re.compile(rb"(?<=[{,])([\w$]+):")  # Sphinx wrote no JSON before version 5


class Question(msgspec.Struct):
    content: bytes
    words: str


class Found(msgspec.Struct):
    """`location` is relative to the manual's root. That of a Sphinx page has no ending."""

    location: str
    anchor: str
    title: str
    worth: float
    is_named: bool = False  # the words name this entry, such as a function. Its `worth` is then at most 1.


class Answer(msgspec.Struct):
    pages: list[Found] = []  # the best first
    rarities: dict[str, float] = {}  # of each word's stem
    searched: int = 0


class _Sphinx(msgspec.Struct):
    docnames: list[str]
    titles: list[str]
    terms: dict[str, int | list[int]]
    titleterms: dict[str, int | list[int]] = {}
    alltitles: dict[str, list[tuple[int, str | None]]] = {}
    objects: msgspec.Raw = msgspec.Raw(b"{}")  # Its form has changed over the years.


_Objects = dict[str, list[tuple[int, int, int, str, str]]]  # by module: page, kind, priority, anchor and name


class _Section(msgspec.Struct):
    location: str
    title: str = ""
    text: str = ""


class _MkDocs(msgspec.Struct):
    docs: list[_Section]


def answer_to(question: Question) -> Answer:
    """It is empty for anything else, such as a page that a site gives in place of each file that it lacks."""
    content, words = question.content.strip(), words_of(question.words)
    with suppress(msgspec.DecodeError, RecursionError, IndexError):
        if content.startswith(b"Search.setIndex("):
            data = content.removeprefix(b"Search.setIndex(").rstrip(b";)")
            if not data.startswith(b'{"'):
                data = _BARE_KEY.sub(rb'"\1":', data)
            index = msgspec.json.decode(data, type=_Sphinx)
            answer = _by_sphinx(index, words)
            answer.pages[:0] = _entries_named(index, question.words)
            return answer
        return _by_mkdocs(msgspec.json.decode(content, type=_MkDocs).docs, words)
    return Answer()


def _rarity(count: int, among: int) -> float:
    return log(1 + (among - count + 0.5) / (count + 0.5))


def _by_sphinx(index: _Sphinx, words: list[str]) -> Answer:
    """It says only which pages have a word, and in which it is in a heading."""
    count = len(index.docnames)
    lengths = Counter(page for pages in index.terms.values() for page in _listed(pages))
    usual_length = lengths.total() / (count or 1) or 1
    rarities, in_text = {}, Counter[int]()
    worths: dict[int, float] = defaultdict(float)
    for word in words:
        in_headings = _pages_with(word, index.titleterms)
        pages = _pages_with(word, index.terms) | in_headings
        rarity = rarities[stem_of(word)] = _rarity(min(len(pages), count), count)
        for page in pages:
            in_text[page] += 1
            worths[page] += rarity * (1 / (0.8 + 0.2 * lengths[page] / usual_length) + 0.5 * (page in in_headings))

    scorer = Scorer(rarities)
    best: dict[int, tuple[float, str, str]] = {}
    for title, places in index.alltitles.items():
        if scorer.counts_in(title):
            for page, anchor in places:
                worth = scorer.worth_of(title, index.titles[page], "")
                best[page] = max(best.get(page, (0, "", "")), (worth, anchor or "", title))
    found = []
    for page, worth in worths.items():
        name = index.docnames[page]
        of_heading, anchor, title = best.get(page, (0, "", _TAG.sub("", index.titles[page])))
        of_name = scorer.worth_of(index.titles[page], name, "")
        found.append(Found(name, anchor, title, (worth + of_heading + 0.5 * of_name) * weight_of(f"/{name}")))
    return Answer(sorted(found, key=lambda each: -each.worth)[:_MOST], rarities, count)


def _entries_named(index: _Sphinx, words: str) -> list[Found]:
    """Find the entries whose whole name is among the words. Beside another word, a plain one may be so by chance."""
    plain = words.replace("()", " ").split()
    names = dict.fromkeys(plain if len(plain) <= 2 else (), 1 if len(plain) == 1 else 0.4)
    names |= dict.fromkeys(_DOTTED.findall(words), 1)
    found = []
    with suppress(msgspec.DecodeError):
        for module, entries in msgspec.json.decode(index.objects, type=_Objects).items():
            for page, _, priority, anchor, name in entries:
                whole = f"{module}.{name}".lstrip(".")
                if whole in names and priority < 2 and anchor in ("", "-"):
                    found.append(
                        Found(index.docnames[page], "" if anchor else whole, whole, names[whole], is_named=True)
                    )
    return found[:_MOST]


def _listed(pages: int | list[int]) -> list[int]:
    return [pages] if isinstance(pages, int) else pages


def _pages_with(word: str, terms: dict[str, int | list[int]]) -> set[int]:
    """The terms are stems, and so are the start of the word, but that a final y becomes i."""
    for length in range(len(word), max(len(word) - _LONGEST_ENDING, min(3, len(word)) - 1), -1):
        for stem in (word[:length], word[: length - 1] + "i" * (word[length - 1] == "y"), word[:length] + "e"):
            if len(stem) >= length and stem in terms:
                return set(_listed(terms[stem]))
    return set()


def _by_mkdocs(sections: list[_Section], words: list[str]) -> Answer:
    """It has the text of each section. Some themes also give each page's text as a whole."""
    stems = dict.fromkeys(map(stem_of, words), 1.0)
    counter = Scorer(stems)
    counts = Counter(stem for each in sections for stem in counter.counts_in(f"{each.title} {each.text}"))
    rarities = {stem: _rarity(counts[stem], len(sections)) for stem in stems}
    scorer, titles = Scorer(rarities), {each.location: each.title for each in sections}
    by_page: dict[str, list[Found]] = defaultdict(list)
    for each in sections:
        page, _, anchor = each.location.partition("#")
        title = _TAG.sub("", each.title)
        worth = scorer.worth_of(title, titles.get(page, ""), _TAG.sub(" ", each.text))
        by_page[page].append(Found(page, anchor, title, worth * weight_of(f"/{page}")))
    found = []
    for own in by_page.values():
        best = max(own, key=lambda each: each.worth)
        best.worth = of_a_page(each.worth for each in own)
        found += [best] * (best.worth > 0)
    return Answer(sorted(found, key=lambda each: -each.worth)[:_MOST], rarities, len(by_page))

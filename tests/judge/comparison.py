"""Compares a page's Markdown with what Chromium shows of it, both ways."""

import re
from collections import Counter
from itertools import groupby
from typing import NamedTuple

from markdown_it import MarkdownIt

RUN = 5  # words
_MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
_SEEN = ("shown", "click")


class Comparison(NamedTuple):
    shown: int  # words
    lost: list[tuple[int, dict]]  # how many words of each shown text the Markdown lacks
    on_click: int  # words
    kept_on_click: int
    leaks: list[tuple[str, dict | None]]  # runs of words that are never shown, each with its text

    @property
    def share_kept(self):
        return 1 - sum(count for count, _ in self.lost) / max(self.shown, 1)


def words_of(text):
    """In a script that has no spaces, each character counts as one."""
    return re.findall(
        r"[\u2e80-\u9fff\uac00-\ud7ff]|[^\W_\u2e80-\u9fff\uac00-\ud7ff]+",
        re.sub("[\xad\u200b-\u200f\u2060\ufeff]", "", text).lower(),
    )


def text_of(markdown):
    pieces = []
    for token in _MARKDOWN.parse(markdown):
        for each in token.children or [token]:
            pieces.append(each.content if each.content and each.type != "inline" else " " * each.type.endswith("break"))
        pieces.append(f"{token.info}\n" if token.type == "list_item_open" else "\n")
    return "".join(pieces)


def compare(markdown, seen):
    ours = words_of(text_of(markdown))
    texts = [{**text, "words": words_of(text["text"])} for text in seen["texts"]]
    shown = [text for text in texts if text["state"] == "shown"]
    on_click = [text for text in texts if text["state"] == "click"]
    count_on_click = sum(len(text["words"]) for text in on_click)
    return Comparison(
        shown=sum(len(text["words"]) for text in shown),
        lost=_lost(shown, ours),
        on_click=count_on_click,
        kept_on_click=count_on_click - sum(count for count, _ in _lost(on_click, ours)),
        leaks=_leaks(texts, seen["labels"], ours),
    )


def _lost(texts, ours):
    """Where two elements touch, either side may part their words. So a text is first looked for without spaces."""
    unspaced = "".join(ours)
    lacking = Counter(word for text in texts for word in text["words"]) - Counter(ours)
    left, lost = {}, []
    # Of two texts that are the same, the one whose class says that it is hidden is taken to be the one that went.
    for text in sorted(texts, key=lambda text: text["guessed"]):
        letters = "".join(text["words"])
        if not any(lacking[word] for word in text["words"]):
            continue
        left[letters] = left.get(letters, unspaced.count(letters)) - 1
        if left[letters] < 0:
            missing = Counter(text["words"]) & lacking
            lacking -= missing
            lost.append((missing.total(), text))
    return lost


def _leaks(texts, labels, ours):
    """A run leaks if it is of unseen texts and stands nowhere that is seen, or if its words are in no text at all."""
    allowed = [word for text in texts if text["state"] in _SEEN for word in text["words"]]
    named = words_of(" ".join(labels))
    # Two shown texts also meet where what a click shows between them is left out.
    shown = [word for text in texts if text["state"] == "shown" for word in text["words"]]
    unspaced, our_runs = " ".join(map("".join, (allowed, shown, named))), set(_runs(ours))
    leaks = []
    for is_seen, group in groupby(texts, key=lambda text: text["state"] in _SEEN):
        if not is_seen:
            owned = [(word, text) for text in group for word in text["words"]]
            for at, run in enumerate(_runs([word for word, _ in owned])):
                if run in our_runs and "".join(run) not in unspaced:
                    leaks.append((" ".join(run), owned[at][1]))
    known = {word for text in texts for word in text["words"]}.union(named)
    for run in our_runs:
        if known.isdisjoint(run) and not any(word in unspaced for word in run):
            leaks.append((" ".join(run), None))
    return leaks


def _runs(words):
    return zip(*(words[at:] for at in range(RUN)), strict=False)

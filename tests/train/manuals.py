"""Manuals from Debian's packages, whose generators mark the content, and how much of that content the reader keeps.

A line of `manuals.tsv` says what a manual is for. The model is trained on those marked `learn`. Those marked `tune`
were looked at while the rules were written. Those marked `test` had no part in either.
"""

import argparse
import random
import re
import subprocess
from collections import Counter
from pathlib import Path
from statistics import mean
from tempfile import gettempdir
from typing import NamedTuple

import lxml.html

from pinned_providers import extract
from tests.train.corpus import without_targets

LARGEST, OTHERS, MAX_BYTES = 10, 50, 2_000_000
_LEAVES = "h1 h2 h3 h4 h5 h6 p pre dt dd li td th".split()
_NO_CONTENT = "script, style, button, noscript, nav, [hidden], [style*=none], .hidden, .ttc, .lineno"


class Manual(NamedTuple):
    use: str
    package: str
    generator: str
    pattern: str
    selector: str  # of the elements that hold the content

    def pages(self):
        """Return the largest pages, and then others that are drawn with a fixed seed."""
        folder = Path(gettempdir(), "manuals", self.package)
        if not (folder / "usr").is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            subprocess.run(["apt-get", "download", "-qq", self.package], cwd=folder, check=True)
            subprocess.run(["dpkg", "--extract", *folder.glob("*.deb"), "."], cwd=folder, check=True)
        sized = sorted((-path.stat().st_size, path) for path in folder.glob(self.pattern) if path.is_file())
        paths = [path for size, path in sized if -size < MAX_BYTES]
        return paths[:LARGEST] + random.Random(0).sample(paths[LARGEST:], min(OTHERS, len(paths[LARGEST:])))


def manuals(*uses):
    lines = Path(__file__).with_suffix(".tsv").read_text().splitlines()
    return [manual for manual in (Manual(*line.split("\t")) for line in lines) if manual.use in uses]


def letters_of(text):
    return re.sub(r"[\W\d_]+", "", text)


def content_of(html, selector):
    """Return the words of the content, and the letters of each of its blocks, but for those that are mostly links."""
    holders = lxml.html.document_fromstring(html, lxml.html.HTMLParser(encoding="utf-8")).cssselect(selector)
    words, blocks = {word for each in holders for text in each.itertext() for word in re.findall(r"\w+", text)}, []
    for holder in holders:
        for unseen in holder.cssselect(_NO_CONTENT):
            unseen.drop_tree()
        for block in holder.iter(*_LEAVES):
            if len(text := letters_of(block.text_content())) > 8 and not any(
                True for _ in block.iterdescendants("div", *_LEAVES)
            ):
                linked = len(letters_of("".join(block.xpath(".//a[@href]//text()"))))
                blocks += [text] if block.tag in ("pre", "dt", *_LEAVES[:6]) or 2 * linked <= len(text) else []
    return words, blocks


def score(markdown, words, blocks):
    """Return whether the Markdown has 99% of the blocks, and the share of its words that are not in the content."""
    text = without_targets(markdown)
    letters, said = letters_of(text), Counter(re.findall(r"\w+", text))
    stray = sum(count for word, count in said.items() if word not in words) / (said.total() or 1)
    return mean(block in letters for block in blocks) >= 0.99, stray


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("uses", nargs="+", choices=("learn", "tune", "test"))
    for manual in manuals(*parser.parse_args().uses):
        scores = []
        for html in map(Path.read_bytes, manual.pages()):
            words, blocks = content_of(html, manual.selector)
            scores += [score(extract(html, "https://example.com/").markdown, words, blocks)] if len(blocks) > 4 else []
        whole, stray = map(mean, zip(*scores, strict=True))
        print(f"{manual.package:26} {manual.generator:18} {len(scores)} pages, {whole:.2f} whole, {stray:.3f} stray")


if __name__ == "__main__":
    main()

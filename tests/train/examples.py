"""Pages as the model sees them, with a label and a weight for each block that it learns from."""

from dataclasses import dataclass

import numpy as np

from pinned_http import URL
from pinned_providers.pages.document.links import Location
from pinned_providers.pages.document.media import text_of
from pinned_providers.pages.document.styles import LinkedSheets
from pinned_providers.pages.html import tree
from pinned_providers.pages.html.annotations import Annotations
from pinned_providers.pages.html.as_seen import as_seen
from pinned_providers.pages.html.content import selection
from pinned_providers.pages.html.content.headline import headline_of
from pinned_providers.pages.html.content.layout import lay_out
from pinned_providers.pages.html.content.measures import Measures, measure
from pinned_providers.pages.html.content.names import Within
from pinned_providers.pages.html.content.products import facts_of_a_product
from pinned_providers.pages.html.metadata import Declared
from tests.train.corpus import FOLDS, fold_of, site_of
from tests.train.labels import label, words_of
from tests.train.manuals import manuals

SEED = 1
ROWS, MANUAL_ROWS = 400, 150  # about so many blocks of a page are drawn
MANUAL_PAGES, MANUAL_BYTES, MANUAL_WEIGHT = 24, 400_000, 0.6  # the pages of one manual are much alike


@dataclass
class Example:
    page: Measures
    labels: np.ndarray
    weights: np.ndarray
    chosen: np.ndarray  # the blocks to learn from
    kind: str
    site: str
    fold: int


def of_saved_page(saved):
    page, _ = _measured(tree.parse(saved["html"]).root, saved["url"])
    if page is None:
        return None
    doubtful = selection.chrome_of(page) | page.inside(Within.HIDDEN) | (page.own["inward"] > 0.8)
    labels, wanted = label(page.layout.texts, saved["text"], doubtful.tolist()), len(words_of(saved["text"]))
    if (labels * _word_counts(page)).sum() < 0.3 * wanted or not wanted:  # its text is not in its HTML
        return None
    # The labels lack the headline and a product's facts more often than not. The model is not to learn that.
    untaught = (labels < 0.5) & facts_of_a_product(page, float(saved["type"] == "product"))
    if page.headline is not None:
        untaught[page.headline] = True
    weights, chosen = _drawn(page, wanted, ROWS)
    weights, chosen = weights[~untaught[chosen]], chosen[~untaught[chosen]]
    return Example(page, labels[chosen], weights, chosen, saved["type"], site_of(saved["url"]), fold_of(saved["url"]))


def pages_of_manuals():
    """Yield each page with its manual, and with a fold that all of that manual's pages share."""
    for number, manual in enumerate(manuals("learn")):
        paths = [path for path in manual.pages()[6:] if path.stat().st_size < MANUAL_BYTES]
        yield from ((path, manual, number % FOLDS) for path in paths[:MANUAL_PAGES])


def of_manual_page(given):
    path, manual, fold = given
    root = tree.parse(text_of("text/html", path.read_bytes())).root
    holders = set(tree.select(root, manual.selector))
    page, places = _measured(root, "https://example.com/")
    labels = (
        page and page.within_any(np.array([places.element(box) in holders for box in range(len(places.nodes))])) * 1.0
    )
    if page is None or labels.sum() < 5:
        return None
    weights, chosen = _drawn(page, (labels * _word_counts(page)).sum(), MANUAL_ROWS)
    return Example(page, labels[chosen], weights * MANUAL_WEIGHT, chosen, "documentation", manual.generator, fold)


def _measured(root, url):
    declared = Declared(root, Location.of(URL.parse(url) if url else None))
    annotations = Annotations()
    as_seen(root, annotations, LinkedSheets())
    layout, places = lay_out(tree.body_of(root), annotations.folds, declared.site)
    if not layout.texts:
        return None, places
    page = measure(layout, declared.about())
    page.headline = headline_of(page)
    return page, places


def _word_counts(page):
    return np.array([len(words_of(text)) for text in page.layout.texts])


def _drawn(page, wanted, rows):
    """The score is a mean over pages, and what a page can lose is bounded. A short block counts beyond its words."""
    weights = np.minimum((_word_counts(page) + 6) / (wanted + 100), 0.1) * 300
    weights *= min(1, 900 / weights.sum())
    odds = np.minimum(1, np.maximum(weights / weights.sum() * rows, 0.03))
    chosen = np.flatnonzero(np.random.default_rng([SEED, len(odds)]).random(len(odds)) < odds)
    return (weights / odds)[chosen], chosen

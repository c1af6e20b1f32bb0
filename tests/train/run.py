"""Rebuilds the selection model from saved pages, and prints its cross-validated scores beside trafilatura's."""

import argparse
import io
import zipfile
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import trafilatura

from pinned_http import URL
from pinned_providers.pages.html import page_of
from pinned_providers.pages.links import Location
from pinned_providers.pages.model import Model
from pinned_providers.pages.page import ReadingOptions
from tests.train import corpus, fit

MODEL = Path(__file__).parents[2] / "providers" / "pages" / "model.npz"
_models = {}


def scores_of(saved):
    """As the final Markdown: with the model of the other folds, the same with the words hidden, and trafilatura."""
    model, url = _models[corpus.fold_of(saved["url"])], URL.parse(saved["url"]) if saved["url"] else None
    ways = model.chances, lambda page: model.chances(fit.without_words(page))
    texts = [
        page_of(saved["html"], Location.of(url), 200, {}, ReadingOptions(), chances).page.markdown for chances in ways
    ]
    texts.append(trafilatura.extract(saved["html"], url=saved["url"], output_format="markdown") or "")
    return saved["type"], [corpus.f1(text, saved["text"]) for text in texts]


def load(arrays):
    _models.update({fold: Model(each) for fold, each in arrays.items()})


def save(arrays, path):
    """With no dates in the archive, so that the same arrays give the same file."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in sorted(arrays.items()):
            np.save(data := io.BytesIO(), array, allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), data.getvalue(), zipfile.ZIP_DEFLATED)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", help="gzipped JSON lines with id, type, url, html and text")
    parser.add_argument("-o", "--output", default=MODEL)
    given, pool = parser.parse_args(), get_context("spawn").Pool
    with pool() as workers:
        examples = list(filter(None, workers.imap(fit.example_of, corpus.pages_in(given.pages), 8)))
    lists, every = cache(fit.ListFitter(examples).fit), frozenset(range(corpus.FOLDS))

    def trained_on(folds):
        chosen = [example for example in examples if example.fold in folds]
        return lists(folds) | fit.fit_trees(chosen, partial(lambda folds, fold: lists(folds - {fold}), folds))

    save(trained_on(every), given.output)
    print(f"Wrote {Path(given.output).stat().st_size} bytes, from {len(examples)} pages.", flush=True)
    with pool(initializer=load, initargs=({fold: trained_on(every - {fold}) for fold in every},)) as workers:
        scored = list(workers.imap(scores_of, corpus.pages_in(given.pages), 8))
    for index, name in enumerate(("pinned-http", "with the words hidden", "trafilatura")):
        print(corpus.summary(f"{name} ({len(scored)} pages)", [(kind, scores[index]) for kind, scores in scored]))


if __name__ == "__main__":
    main()

"""Rebuilds the selection model from saved pages, and prints its cross-validated scores beside trafilatura's."""

import argparse
import gc
import io
import zipfile
from itertools import combinations
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import trafilatura

from pinned_http import URL
from pinned_providers.pages.document.body import Body
from pinned_providers.pages.document.links import Location
from pinned_providers.pages.html.content.model import Model
from pinned_providers.pages.html.reader import read_text
from pinned_providers.pages.pipeline import page_from
from tests.train import corpus, examples, fit

MODEL = Path(__file__).parents[2] / "providers" / "pages" / "html" / "content" / "model.npz"
_shared = {}


def scores_of(saved):
    """As the final Markdown: with the model of the other folds, the same with the words hidden, and trafilatura."""
    model, url = _shared["models"][corpus.fold_of(saved["url"])], URL.parse(saved["url"]) if saved["url"] else None
    ways = model.judge, lambda page: model.judge(fit.without_words(page))
    body = Body(Location.of(url), b"")
    texts = [page_from(read_text(saved["html"], body, judge=way), body).page.markdown for way in ways]
    texts.append(trafilatura.extract(saved["html"], url=saved["url"], output_format="markdown") or "")
    return saved["type"], [corpus.f1(text, saved["text"]) for text in texts]


def save(arrays, path):
    """With no dates in the archive, so that the same arrays give the same file."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in sorted(arrays.items()):
            np.save(data := io.BytesIO(), array, allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), data.getvalue(), zipfile.ZIP_DEFLATED)


def in_parallel(function, items, chunk=1):
    """The workers are forked, so they have all that has been put in `_shared`."""
    gc.freeze()
    with get_context("fork").Pool() as workers:
        yield from workers.imap(function, items, chunk)


def lists_of(folds):
    return _shared["fitter"].fit(folds)


def model_of(folds):
    lists, chosen = _shared["lists"], [example for example in _shared["examples"] if example.fold in folds]
    return lists[folds] | fit.fit_trees(chosen, lambda fold: lists[folds - {fold}])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", help="gzipped JSON lines with id, type, url, html and text")
    parser.add_argument("-o", "--output", default=MODEL)
    given, every = parser.parse_args(), frozenset(range(corpus.FOLDS))
    found = [
        *in_parallel(examples.of_saved_page, corpus.pages_in(given.pages), 8),
        *in_parallel(examples.of_manual_page, examples.pages_of_manuals(), 8),
    ]
    _shared["examples"] = list(filter(None, found))
    _shared["fitter"] = fit.ListFitter(_shared["examples"])
    subsets = [every - set(left_out) for count in range(3) for left_out in combinations(every, count)]
    _shared["lists"] = dict(zip(subsets, in_parallel(lists_of, subsets), strict=True))
    models = in_parallel(model_of, [every, *(every - {fold} for fold in sorted(every))])
    save(next(models), given.output)
    print(f"Wrote {Path(given.output).stat().st_size} bytes, from {len(_shared['examples'])} pages.", flush=True)
    _shared["models"] = list(map(Model, models))
    scored = list(in_parallel(scores_of, corpus.pages_in(given.pages), 8))
    for index, name in enumerate(("pinned-http", "with the words hidden", "trafilatura")):
        print(corpus.summary(f"{name} ({len(scored)} pages)", [(kind, scores[index]) for kind, scores in scored]))


if __name__ == "__main__":
    main()

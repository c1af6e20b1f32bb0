import asyncio
import hashlib

import pytest

from pinned_http import ConfigError, Refused
from tests.support.helpers import redirect, typed

pytest.importorskip("langchain_core")

from langchain_core.document_loaders import BaseLoader
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.vectorstores import InMemoryVectorStore

from pinned_providers.integrations.langchain import PinnedLoader

SITE = "https://a.example/docs/"
TEXT = "The water goes out twice a day, and leaves pools among the rocks that are worth a long look. " * 3
FRONT = f"<title>Tides</title><h1>Tides</h1><p>{TEXT}<h2 id=low>Low</h2><p>{TEXT} <a href=two>two</a> <a href=in>in</a>"


@pytest.fixture(params=["load", "aload", "lazy_load", "alazy_load"])
def load(request, net):
    net.serve(SITE, typed("text/html", FRONT)).serve(SITE + "two", typed("text/html", f"<h1>Two</h1><p>{TEXT}"))
    net.serve(SITE + "in", redirect("http://10.0.0.1/"))

    async def awaited(loaded):
        return await loaded if request.param == "aload" else [each async for each in loaded]

    def run(urls, **options):
        run.loader = PinnedLoader(urls, network=net, isolate=False, pace=0, **options)
        loaded = getattr(run.loader, request.param)()
        return asyncio.run(awaited(loaded)) if request.param.startswith("a") else list(loaded)

    return run


def test_a_page_is_a_document_with_its_receipt(load):
    (document,) = load(SITE)
    assert isinstance(load.loader, BaseLoader) and document.page_content.startswith("# Tides")
    expected = {"source": SITE, "title": "Tides", "verdict": "ok", "status_code": 200, "truncated": False}
    assert document.metadata.items() >= expected.items()
    assert document.metadata["body_sha256"] == f"sha256:{hashlib.sha256(FRONT.encode()).hexdigest()}"
    assert all(isinstance(value, str | int) for value in document.metadata.values())


def test_a_redirect_inside_raises_or_is_listed(load, net):
    with pytest.raises(Refused):
        load([SITE, SITE + "in"])
    assert len(load([SITE, SITE + "in"], continue_on_failure=True)) == 1
    assert [item.error.reason for item in load.loader.failures] == ["private_or_internal_address"]
    assert "10.0.0.1" not in str(net.connections)


def test_a_crawl_by_chunk_goes_into_a_store(load):
    documents = load(SITE, crawl=True, chunks=True, chunk_length=400)
    assert {each.metadata["source"] for each in documents} == {SITE, SITE + "two"} and len(load.loader.failures) == 1
    assert (SITE + "#low", "Tides > Low") in [(each.metadata["url"], each.metadata["headings"]) for each in documents]
    store = InMemoryVectorStore(DeterministicFakeEmbedding(size=4))
    for again in (documents, load(SITE, crawl=True, chunks=True, chunk_length=400)):
        store.add_documents(again)
    assert len(store.store) == len(documents) and max(len(each.page_content) for each in documents) <= 400


def test_it_is_lazy(net):
    urls = [f"{SITE}{number}" for number in range(200)]
    pages = PinnedLoader(
        urls, network=net.serve(SITE + "*", typed("text/plain", TEXT)), isolate=False, pace=0
    ).lazy_load()
    assert not net.requests and next(pages).page_content
    pages.close()
    assert len(net.requests) < 100


def test_a_wrong_option_is_named_at_once():
    for options in ({"max_pages": 3}, {"verify_ssl": False}, {"chunk_length": 0}):
        with pytest.raises((ConfigError, TypeError), match=next(iter(options))):
            PinnedLoader(SITE, **options)


def test_a_page_is_loaded_once_however_many_urls_lead_to_it(load, net):
    net.serve(SITE + "old", redirect(SITE))
    assert len(load([SITE, SITE + "#low", SITE + "old"])) == 1 and len(load([SITE, SITE + "two"], crawl=True)) == 2


def test_a_crawl_that_cannot_start_raises(load):
    with pytest.raises(Refused):
        load(SITE + "in", crawl=True)

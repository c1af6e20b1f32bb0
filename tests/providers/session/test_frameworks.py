"""Our values, as the real FastAPI and Flask answer with them."""

import dataclasses
import io
import json

import pytest

from pinned_providers import Session, verify
from pinned_providers.testing import FakeNetwork

ARTICLE = "https://fixture.invalid/article"
# How to get each value, and a key of its JSON with what that must hold.
VALUES = {
    "page": (lambda web: web.read(ARTICLE), "title", "How to read a tide pool"),
    "metadata": (lambda web: web.read(ARTICLE).metadata, "title", "How to read a tide pool"),
    "verdict": (lambda web: web.read(ARTICLE).verdict, "kind", "ok"),
    "heading": (lambda web: web.read(ARTICLE).outline[1], "text", "Three zones"),
    "chunk": (lambda web: web.read(ARTICLE).chunks()[0], "headings", ["How to read a tide pool"]),
    "search results": (lambda web: web.search("tide pools"), "dropped_by_recency", 0),
    "search result": (lambda web: web.search("tide pools")[0], "rank", 1),
    "result": (lambda web: web.run("get", {"url": ARTICLE}), "status", "ok"),
    "verification": (lambda web: verify(web.run("web.fetch", {"url": ARTICLE})), "ok", True),
    "item": (lambda web: next(web.read_many([ARTICLE], ignore_robots=True)), "url", ARTICLE),
    "failed item": (lambda web: next(web.read_many(["http://10.0.0.1/"])), "status", "refused"),
    "download": (lambda web: web.download(ARTICLE, io.BytesIO()), "status_code", 200),
}


@pytest.fixture(scope="module")
def web():
    search = {"instance_url": "https://fixture.invalid/searxng"}
    with Session(network=FakeNetwork(), search=search, isolate=False) as session:
        yield session


def from_fastapi(value, declared):
    app = pytest.importorskip("fastapi").FastAPI()
    app.get("/", response_model=declared)(lambda: value)
    with pytest.importorskip("fastapi.testclient").TestClient(app) as client:
        assert client.get("/openapi.json").status_code == 200
        return client.get("/").json()


@pytest.mark.parametrize("is_declared", [False, True])
@pytest.mark.parametrize("name", VALUES)
def test_fastapi(web, name, is_declared):
    make, key, held = VALUES[name]
    value = make(web)
    assert from_fastapi(value, type(value) if is_declared else None)[key] == held


def test_a_page_comes_out_as_to_dict_has_it(web):
    page = web.read(ARTICLE)
    pictured = dataclasses.replace(page, screenshot=b"\x89PNG\xff\xfe")
    assert from_fastapi(page, None) == page.to_dict() and from_fastapi(pictured, type(page)) == pictured.to_dict()


def test_flask_and_asdict(web):
    page = web.read(ARTICLE)
    flask = pytest.importorskip("flask").Flask("app")
    assert json.loads(flask.json.dumps(page)) == json.loads(json.dumps(dataclasses.asdict(page))) == page.to_dict()

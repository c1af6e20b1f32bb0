import json
import os

import pytest

from pinned_http import ConfigError
from pinned_providers import Mirror, Session
from pinned_providers.batch.mirror.search_index import CACHE
from pinned_providers.testing import FakeNetwork, reply
from tests.support.folders import pages_in
from tests.support.helpers import SECRET, cli

A = "https://a.example"
SUBJECTS = {"crabs": "Crabs hide under stones.", "kelp": "Kelp grows in forests.", "stars": "Sea stars eat mussels."}


@pytest.fixture
def pages():
    links = "".join(f"<li><a href=/docs/{name}>All about {name}</a>" for name in SUBJECTS)
    texts = {
        f"/docs/{name}": f"<h1>{name}</h1><h2 id=life>Life</h2><p>{text}<h2 id=more>More</h2><p>Ask us of {name}."
        for name, text in SUBJECTS.items()
    }
    return {"/docs": f"<h1>Shore</h1><ul>{links}</ul><nav><a href=/blog>Blog</a></nav>", "/blog": "<p>News.", **texts}


def answer_from(pages):
    def answer(sent):
        found = pages.get(sent.url.removeprefix(A).partition("?")[0], reply(status=404))
        return reply(found) if isinstance(found, str) else found

    return answer


@pytest.fixture
def refresh(session, net, pages, tmp_path):
    web = session(network=net.serve(A + "/*", answer_from(pages)))
    return lambda start="/docs", **options: web.mirror(A + start, tmp_path / "site", pace=0, **options)


@pytest.fixture
def folder(pages, tmp_path):
    with Session(network=FakeNetwork().serve(A + "/*", answer_from(pages)), isolate=False) as web:
        web.mirror(A + "/docs", tmp_path / "site", pace=0)
    return tmp_path / "site"


def test_the_chunks_that_came_and_went_keep_an_index_right(refresh, pages):
    index = {}

    def update():
        mirror = refresh()
        for name in mirror.removed_chunk_ids:
            del index[name]
        index.update((chunk.id, chunk) for chunk in mirror.added_chunks)
        assert index == {chunk.id: chunk for chunk in mirror.chunks()}
        return mirror

    assert update().changes == {A + path: "new" for path in pages if path != "/blog"}
    assert (update().changes, update().added_chunks) == ({}, [])
    pages["/docs/crabs"] = pages["/docs/crabs"].replace("stones", "weed")
    pages["/docs/stars"] = reply(status=503)
    del pages["/docs/kelp"]
    mirror = update()
    assert mirror.changes == {A + "/docs/crabs": "changed", A + "/docs/kelp": "gone"}
    assert (len(mirror.added_chunks), len(mirror.removed_chunk_ids)) == (1, 3)
    assert "503" in mirror.problems[A + "/docs/stars"]


@pytest.mark.parametrize(("start", "saved"), [("/docs", 4), ("/docs/crabs", 1)])
def test_a_start_with_no_slash_means_itself_and_what_is_under_it(refresh, start, saved):
    assert len(refresh(start).changes) == saved


@pytest.mark.parametrize("head", ["", "<link rel=canonical href=/docs>"])
def test_a_notice_in_place_of_each_page_replaces_no_file(refresh, pages, tmp_path, head):
    refresh()
    before = pages_in(tmp_path)
    pages.update(
        {
            path: f"{head}<h1>Back soon</h1><p>We cannot show {path} now. Ray {n * (not head)}."
            for n, path in enumerate(pages)
        }
    )
    for _ in range(2):
        mirror = refresh()
        assert pages_in(tmp_path) == before and mirror.warnings and not mirror.changes
        assert not mirror.removed_chunk_ids and len(mirror.problems) == 4


def test_most_pages_are_deleted_only_when_a_later_run_agrees(refresh, pages, tmp_path):
    refresh()
    before, healthy = pages_in(tmp_path), dict(pages)
    for _ in range(2):  # a healthy run in between starts the count again
        pages.update(healthy)
        refresh()
        pages.clear()
        assert refresh().warnings and pages_in(tmp_path) == before
    assert set(refresh().changes.values()) == {"gone"} and not pages_in(tmp_path)


def test_a_twin_is_saved_once(refresh, pages):
    pages["/docs/kelp"] += "<p>See <a href=#life>its life</a>, or <a href='/docs/kelp?q=x'>search</a>."
    assert [url for url in refresh().changes if "kelp" in url] == [A + "/docs/kelp"]


def test_a_path_that_is_too_long_for_the_system_gets_a_short_name(refresh, pages, tmp_path):
    path = "/docs" + "/" + "/".join(["x" * 90] * 50)
    pages.update({path: "<h1>Deep</h1><p>Far down.", "/docs/kelp": f"<p>See <a href={path}>below</a>."})
    assert refresh().changes[A + path] == "new" and not refresh().changes
    assert any("Far down" in text for text in pages_in(tmp_path).values())


@pytest.mark.parametrize(
    ("words", "url"),
    [
        ("What does a sea star eat?", "/docs/stars#life"),
        ("hiding crab", "/docs/crabs#life"),
        ('forest" NOT * (kelp: NEAR', "/docs/kelp#life"),
    ],
)
def test_find_gives_the_best_passage_first(folder, words, url):
    assert Mirror(folder).find(words)[0].url == A + url


def test_find_follows_the_folder(refresh, pages):
    mirror = refresh()
    assert not mirror.find("潮だまり") and not mirror.find("?") and len(mirror.find("ask", limit=2)) == 2
    pages["/docs/kelp"] += "<p>潮だまりの生き物を見る。"
    refresh()
    assert [chunk.url for chunk in mirror.find("潮だまり")] == [A + "/docs/kelp#more"]


@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 9000), lambda path: path.write_text("x")])
def test_the_search_index_is_a_cache(folder, damage):
    found = Mirror(folder).find("mussels")
    built = (folder / CACHE).stat().st_mtime_ns
    assert Mirror(folder).find("mussels") == found and (folder / CACHE).stat().st_mtime_ns == built
    damage(folder / CACHE)
    assert Mirror(folder).find("mussels") == found


def test_a_folder_that_is_no_mirror_is_named(tmp_path):
    with pytest.raises(ConfigError, match=r"has no index\.jsonl"):
        Mirror(tmp_path).find("x")
    status, _, said = cli("find", tmp_path, "x")
    assert status != 0 and "has no index.jsonl" in said and not list(tmp_path.iterdir())


def test_the_command_prints_passages_under_their_links(folder):
    assert cli("find", folder, "eat", "mussels")[:2] == (
        0,
        f"{A}/docs/stars#life\n\n# stars\n\n## Life\n\nSea stars eat mussels.\n\n",
    )
    lines = cli("find", folder, "ask", "--json", "--limit", "2")[1].splitlines()
    assert [json.loads(line)["headings"][-1] for line in lines] == ["More", "More"]
    assert cli("find", folder, "zebra")[:2] == (1, "")


def test_the_tools_search_only_a_mirror_that_the_operator_names(folder, session, net):
    web, mirror = session(), Mirror(folder)
    assert web.run("find_passages", {"words": "mussels"}).refusal["detail"]["reason"] == "no_mirror"
    assert web.run("find_passages", {"words": "mussels", "mirror": str(folder)}).status == "refused"
    [passage] = web.run("find_passages", {"words": "mussels"}, mirror=mirror).output["passages"]
    [page] = web.run("find_pages", {"url": A + "/docs", "words": "mussels"}, mirror=mirror).output["pages"]
    assert passage["url"] == page["url"] == A + "/docs/stars#life" and not net.requests


def test_a_secret_that_was_saved_earlier_is_not_passed_on(refresh, pages, session):
    pages["/docs/kelp"] += f"<p>The key is {SECRET} today."
    web = session(credentials={"api.example.com": {"Authorization": f"Bearer {SECRET}"}})
    shown = web.run("find_passages", {"words": "key today"}, mirror=refresh()).to_json()
    assert "The key is" in shown and "0123456789" not in shown

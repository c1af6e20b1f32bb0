import json
import os

import pytest

from pinned_http import ConfigError
from pinned_providers import Mirror, Session
from pinned_providers.batch.mirror.search_index import CACHE
from pinned_providers.testing import FakeNetwork, reply
from tests.support.folders import pages_in
from tests.support.helpers import SECRET, cli, redirect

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


NOTICES = {
    "a path and a number": lambda n, path: f"<h1>Back soon</h1><p>We cannot show {path} now. Ray {n}.",
    "an id of letters": lambda n, path: f"<p>We cannot show this page now. Reference: {'ABCD'[n % 4]}XYZ{'q' * n}",
    "its own heading": lambda n, path: f"<h1>{path.split('/')[-1]}</h1><p>Error: could not connect to the database.",
    "a long one": lambda n, path: (
        "<p>" + " ".join([*SUBJECTS.values(), "Life More Ask us of", *map(chr, range(200, 300))])
    ),
    "a canonical URL": lambda n, path: "<link rel=canonical href=/docs><h1>Back soon</h1><p>We are at work.",
    "links elsewhere": lambda n, path: "<p>We are at work. See <a href=/>home</a> or <a href=/blog>the blog</a>.",
    "a move for good": lambda n, path: redirect("/docs/notice", 301),
}


@pytest.mark.parametrize("notice", NOTICES)
def test_a_notice_in_place_of_each_page_replaces_no_file_and_is_not_saved(refresh, pages, tmp_path, notice):
    pages["/docs"] = pages["/docs"].replace("Shore", "docs")
    refresh()
    before = pages_in(tmp_path)
    pages.update({path: NOTICES[notice](n, path) for n, path in enumerate(pages) if path != "/blog"})
    pages["/docs/notice"] = "<h1>Back soon</h1><p>We are at work."
    for _ in range(3):
        mirror = refresh()
        assert pages_in(tmp_path) == before and mirror.warnings and not mirror.changes
        assert not mirror.removed_chunk_ids and not mirror.added_chunks and len(mirror.problems) >= 4


@pytest.mark.parametrize("old", ["This room sleeps {n} people, at {n}00 euros.", "This room is for {name} to rest in."])
def test_a_new_wording_of_pages_from_one_template_comes_through(refresh, pages, old):
    new = "Guests: up to {n}. Rate: EUR {n}50." if "{n}" in old else "Here {name} can stay over the night, and be fed."
    for text in (old, new):
        for n, name in enumerate(SUBJECTS, 1):
            pages[f"/docs/{name}"] = f"<h1>Room {n}</h1><p>{text.format(n=n, name=name)}"
        mirror = refresh()
    assert list(mirror.changes.values()) == ["changed"] * 3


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


def test_find_goes_by_whole_words_in_any_spelling(refresh, pages):
    texts = {"किताब": "यह किताब है", "कुतुब": "कुतुब मीनार", "config": "a conﬁg", "STRASSE": "die Straße", "елка": "Ёлка"}
    texts |= {"ΔΡΟΜΟΣ": "ο δρόμος", "الكتاب": "الكِتَاب", "C#": "in C# it is", "c++": "in C++ it is", "c": "in C it is"}
    pages["/docs/kelp"] = "".join(f"<h2 id=s{n}>Part</h2><p>{text}" for n, text in enumerate(texts.values()))
    mirror = refresh(whole_page=True)
    found = [[chunk.url.partition("#")[2] for chunk in mirror.find(words)] for words in texts]
    assert found == [[f"s{n}"] for n in range(len(texts))]


def test_a_mirror_of_a_part_does_not_answer_for_the_whole(folder, session, net, pages):
    web = session(network=net.serve(A + "/*", answer_from(pages | {"/": "<h1>Home</h1><a href=/blog>News</a>"})))
    found = web.run("find_pages", {"url": A, "words": "news"}, mirror=Mirror(folder)).output["pages"]
    assert found[0]["url"] == A + "/blog"
    assert web.run("find_pages", {"url": A + "/docs/", "words": "x"}, mirror=Mirror(folder)).output["searched"] == 4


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

import json
import os
import shutil
import sqlite3
import zlib
from pathlib import Path

import pytest

from pinned_http import ConfigError
from pinned_providers.batch.temporary_database import TemporaryDatabase
from pinned_providers.testing import FakeNetwork, reply
from tests.support.folders import crawl_into, index_of, pages_in
from tests.support.helpers import DATA, cut_off, raises, redirect, typed

A = "https://a.example"


def page(title, *links, head=""):
    return (
        f"{head}<h1>{title}</h1><p>Words about {title}.</p><nav>{''.join(f'<a href={to}>on</a>' for to in links)}</nav>"
    )


class Site(dict):
    """Paths to HTML, which is served with an ETag, or to whole replies."""

    def answer(self, sent):
        found = self.get(target := sent.url.removeprefix(A)) or self.get(target.partition("?")[0] + "?*")
        if not isinstance(found := found(sent) if callable(found) else found, str):
            return found or reply(status=404)
        tag = f'"{zlib.crc32(found.encode())}"'
        return reply(status=304) if sent.headers.get("if-none-match") == tag else reply(found, headers={"ETag": tag})

    def crawl(self, start="/docs/", **options):
        self.net = FakeNetwork().serve(A + "/*", self.answer)
        return crawl_into(self.folder, self.net, A + start, **options)

    @property
    def files(self):
        return pages_in(self.folder)

    def asked_if_changed(self):
        return sorted(sent.url.removeprefix(A) for sent in self.net.requests if "if-none-match" in sent.headers)


@pytest.fixture
def site(tmp_path):
    site = Site({"/docs/": page("Home", "a", "b"), "/docs/a": page("A"), "/docs/b": page("B")})
    site.folder = tmp_path / "site"
    site.crawl()
    return site


def stub(to, head=""):
    return reply(f'{head}<meta http-equiv=refresh content="0; url={to}">')


@pytest.mark.parametrize(
    ("answer", "change", "files"),
    [
        (reply(status=404), "gone", ""),
        (reply(status=410), "gone", ""),
        (redirect("/blog/", 301), "gone", ""),
        (redirect("/docs/nowhere", 308), "gone", ""),
        (redirect("/docs/b", 301), "gone", ""),
        (redirect("/docs/c", 301), "gone", "c"),
        (stub("c", "<link rel=canonical href=c>"), "gone", "c"),
        (stub("c"), "failed", "a"),
        (redirect("/docs/c", 302), "failed", "a"),
        (redirect("/docs/b", 307), "failed", "a"),
        (redirect("/blog/", 302), "failed", "a"),
        (redirect("/docs/nowhere", 302), "failed", "a"),
        (redirect("/docs/down", 301), "failed", "a"),
        (redirect("/docs/a", 301), "failed", "a"),
        (reply(page("Part of A"), status=206), "failed", "a"),
        (cut_off(reply(page("A, again")), 9), "failed", "a"),
        (reply("<div id=root></div><script></script>"), "failed", "a"),
        (reply(status=204), "failed", "a"),
        (reply(status=401), "failed", "a"),
        (typed("image/png", b"\x89PNG\0\0"), "failed", "a"),
        (reply(page("A, longer" * 999)), "failed", "a"),
    ],
)
def test_only_the_servers_lasting_word_takes_a_file(site, answer, change, files):
    before = site.files
    site |= {"/docs/a": answer, "/docs/c": page("C"), "/docs/down": reply(status=500)}
    assert site.crawl(max_bytes=5000).changes[A + "/docs/a"] == change
    assert set(site.files) == {f"docs/{name}.md" for name in ("index", "b", *files)}
    assert all(site.files.get(name, text) == text for name, text in before.items())


def test_deleting_its_file_accepts_a_temporary_redirect(site):
    site |= {"/docs/a": redirect("/docs/c"), "/docs/c": page("C")}
    (site.folder / "a.example/docs/a.md").unlink()
    assert site.crawl().changes[A + "/docs/c"] == "new" and site.crawl().summary.changes["failed"] == 0


def test_a_start_that_always_redirects_is_not_taken_over_by_a_notice(site):
    site |= {"/latest": redirect("/docs/"), "/notice": page("Back soon")}
    site.crawl("/latest")
    before = site.files
    site |= dict.fromkeys(("/latest", "/docs/", "/docs/a", "/docs/b"), redirect("/notice"))
    assert site.crawl("/latest").scopes == [A + "/docs/"] and site.files == before


def test_pages_are_not_given_up_for_leaving_a_scope_that_may_be_out_of_date(site):
    site |= {"/docs/": reply(status=503), "/docs/a": redirect("/v2/a", 301)}
    assert site.crawl().changes[A + "/docs/a"] == "failed" and len(site.files) == 3


def test_every_saved_page_gets_its_turn_under_a_limit(site):
    site |= {"/docs/": page("Home", "0", "1"), "/docs/0": page("0"), "/docs/a": page("A"), "/docs/b": reply(status=404)}
    first = site.crawl(max_pages=1)
    assert (first.changes[A + "/docs/a"], first.changes[A + "/docs/b"]) == ("unchanged", "unchecked")
    assert site.crawl(max_pages=1).changes[A + "/docs/b"] == "gone"


def test_another_crawls_pages_are_left_as_they_are(site):
    site |= {"/blog/": page("Blog"), "/docs/a": reply(status=404)}
    assert site.crawl("/blog/").summary.changes["unchecked"] == 3 and len(site.files) == 4


@pytest.mark.parametrize("then", [page("A, again"), reply(status=404), redirect("b", 301)])
@pytest.mark.parametrize("how", ["edited", "link", "folder"])
def test_the_users_files_are_never_touched(site, tmp_path, how, then):
    path, part = site.folder / "a.example/docs/a.md", site.folder / "a.example/docs/.0123456789abcdef.part"
    (mine := tmp_path / "mine").write_text(text := path.read_text() + "My note" * (how == "edited"))
    path.unlink()
    path.symlink_to(mine) if how == "link" else path.mkdir() if how == "folder" else path.write_text(text)
    part.write_text("a download")
    (site.folder / "index.unfinished.jsonl").write_text((site.folder / "index.jsonl").read_text())
    site["/docs/a"] = then
    site.crawl()
    assert "someone else" in index_of(site.folder)[A + "/docs/a"]["crawl"]["problem"] and part.exists()
    site.crawl()
    assert path.is_dir() if how == "folder" else path.read_text() == text


def test_files_that_git_gave_other_line_ends_are_still_the_crawls(site):
    for path in site.folder.rglob("*.md"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    site["/docs/a"] = page("A, again")
    assert sorted(site.crawl().changes.values()) == ["changed", "unchanged", "unchanged"]


@pytest.mark.parametrize("name", ["../outside.md", "/etc/x.md", "a.example/../../x.md", "notes.txt", 7])
def test_an_index_cannot_name_a_file_outside(site, name):
    line = index_of(site.folder)[A + "/docs/a"]
    (site.folder / "index.unfinished.jsonl").write_text(
        json.dumps(line | {"crawl": line["crawl"] | {"file": name}}) + "\n"
    )
    with pytest.raises(ConfigError, match="not written by a crawl"):
        site.crawl()


def test_validators_belong_to_their_url_and_to_what_made_the_file(site):
    site |= {"/docs/a/": page("A"), "/docs/a": redirect("/docs/a/", 301)}
    site.crawl()
    site.crawl()
    assert site.asked_if_changed() == ["/docs/", "/docs/a/", "/docs/b"]
    for options in ({"whole_page": True}, {"drop": "p"}, {"session": {"headers": {"Accept-Language": "fr"}}}, {}):
        site.crawl(**options)
        assert site.asked_if_changed() == []
    index = site.folder / "index.jsonl"
    index.write_text(index.read_text().replace("; turbohtml ", "; turbohtml 0."))
    site.crawl()
    assert site.asked_if_changed() == []


def test_one_page_under_many_urls_is_one_file(site):
    def with_sessions(title):
        return lambda _: page(title, *(f"{to}?PHPSESSID={os.urandom(16).hex()}" for to in "ab"))

    names = "index.html", "a?utm_source=x&gclid=1", "b", "print/b", "b?page=2", "b?lang=en"
    site |= {"/docs/": page("Home", *names), "/docs/index.html": page("Home", *names), "/docs/b?page=2": page("B, 2")}
    site |= {"/docs/a": with_sessions("A"), "/docs/a?*": with_sessions("A"), "/docs/b?*": page("B")}
    site["/docs/print/b"] = page("B", head="<link rel=canonical href=../b>")
    for _ in range(2):
        told = site.crawl()
        assert len(site.files) == 4 and told.summary.limit is None
    assert set(told.changes.values()) == {"unchanged"}
    aliases = {url: line["crawl"]["aliases"] for url, line in index_of(site.folder).items()}
    assert aliases[A + "/docs/"] == [A + "/docs/index.html"] and f"{A}/docs/{names[1]}" in aliases[A + "/docs/a"]
    assert {f"{A}/docs/print/b", f"{A}/docs/b?lang=en"} < set(aliases[A + "/docs/b"])


def test_a_parameter_that_only_looks_like_a_session_id_is_kept(site):
    stories = {f"/docs/a?sid={n:020}": page(f"Story {n}") for n in range(3)}
    site |= {"/docs/": page("Home", "a", "b", *stories), **stories}
    assert site.crawl().summary.changes["new"] == 3


def test_a_markdown_form_of_a_page_is_that_page(site):
    site["/llms.txt"] = typed("text/plain", "- [A](/docs/a.md)\n- [Home](/docs/index.html.md)\n- [C](/docs/c.md)")
    site |= {"/docs/c.md": typed("text/markdown", "# C\n\n[On](d)"), "/docs/d": page("D", "c"), "/docs/c": page("C")}
    site.crawl()
    assert len(site.files) == 5 and index_of(site.folder)[A + "/docs/a"]["crawl"]["aliases"] == [A + "/docs/a.md"]


def test_what_was_passed_over_is_counted_by_reason(site):
    links = "a", "b", "/blog/", "https://b.example/", "x.png", "app.js", "private", "old/x", "a?utm_id=1", "away"
    site |= {"/docs/": page("Home", *links), "/docs/app.js": typed("text/javascript", "f()")}
    site |= {"/robots.txt": typed("text/plain", "User-agent: *\nDisallow: /docs/private"), "/docs/away": redirect("/x")}
    summary = site.crawl(exclude="old/").summary
    assert summary.skipped == {"outside_crawl": 3, "not_a_page": 2, "robots_disallowed": 1, "excluded": 1, "alias": 1}
    assert summary.changes["skipped"] == 8


def test_a_folder_of_0_2_0_refreshes_with_nothing_lost(tmp_path):
    site = Site({"/docs/a": redirect("a/", 301), "/docs/a/": page("A"), "/docs/k/acme": page("K")})
    site |= dict.fromkeys(("/docs/", "/docs/index.html"), page("Home", "a", "a/", "b", "c", "d", "index.html", "k"))
    site |= {"/docs/b": page("B, again"), "/docs/c": reply(status=503), "/docs/k": redirect("k/acme", 301)}
    site.folder = shutil.copytree(DATA / "crawl-0.2.0", tmp_path / "site")
    before, told = site.files, site.crawl(session={"conceal": ["acme"]})
    changes = {url.removeprefix(A + "/docs/"): change for url, change in told.changes.items() if "/k/" not in url}
    assert changes == {
        "": "unchanged",
        "a/": "unchanged",
        "b": "changed",
        "c": "failed",
        "d": "gone",
        "index.html": "gone",
    }
    assert sorted(text.split("# ")[1].split("\n")[0] for text in site.files.values()) == [
        "A",
        "B, again",
        "C",
        "Home",
        "K",
    ]
    assert all(site.files[name] == before[name] for name in ("docs/index.md", "docs/a/index.md", "docs/c.md"))


def test_no_open_file_is_renamed_or_deleted(site, monkeypatch):
    def as_on_windows(real):
        def act(*paths):
            opened = {os.path.realpath(each) for each in Path("/proc/self/fd").iterdir()}
            assert not opened & set(map(os.path.realpath, paths))
            return real(*paths)

        return act

    if not Path("/proc/self/fd").exists():
        pytest.skip("needs /proc")
    for name in ("replace", "unlink"):
        monkeypatch.setattr(os, name, as_on_windows(getattr(os, name)))
    site |= {"/docs/a": page("A, again"), "/docs/b": reply(status=404)}
    assert sorted(site.crawl().changes.values()) == ["changed", "gone", "unchanged"]


def test_with_no_temporary_file_it_works_in_memory(site, monkeypatch):
    class Homeless(sqlite3.Connection):
        def executescript(self, script):
            raise sqlite3.OperationalError("unable to open database file")

    real = sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda name, **how: real(name, **how) if name else real("", factory=Homeless)
    )
    assert site.crawl().summary.changes["unchanged"] == 3


def test_a_full_temporary_folder_is_named():
    database = TemporaryDatabase("CREATE TABLE t (a); PRAGMA max_page_count = 60")
    with raises("write_failed") as caught:
        database.run("INSERT INTO t VALUES (zeroblob(1000000))")
    assert "TMPDIR" in caught.value.message


def test_a_notice_that_is_served_for_every_url_replaces_nothing(site):
    before, notice = site.files, FakeNetwork().serve(A + "/*", reply("<title>Down</title><p>We will be back soon."))
    assert set(crawl_into(site.folder, notice, A + "/docs/").changes.values()) == {"failed"} and site.files == before


@pytest.mark.parametrize("how", ["moved", "excluded"])
def test_a_page_outside_the_scope_is_named_and_goes_with_its_file(site, how):
    site |= {"/latest": redirect("/docs/"), "/v2/": page("Two")}
    site.crawl("/latest")
    site["/latest"] = redirect("/v2/" if how == "moved" else "/docs/")
    assert "outside today's scope" in site.crawl("/latest", exclude="*/b" * (how == "excluded") or None).warnings[0]
    (site.folder / "a.example/docs/b.md").unlink()
    assert site.crawl("/latest", exclude="*/b" * (how == "excluded") or None).changes[A + "/docs/b"] == "gone"
    assert index_of(site.folder)[A + "/docs/b"]["page"] is None and "docs/b.md" not in site.files


def test_losing_most_pages_at_once_gets_a_warning(site):
    site.clear()
    assert "3 saved pages are gone at once" in site.crawl().warnings[0]

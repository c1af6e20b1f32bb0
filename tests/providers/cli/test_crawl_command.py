import json
import re
import subprocess
import time
import zlib

import pytest

from pinned_providers.testing import reply
from tests.support.helpers import COMMAND, cli
from tests.support.servers import path_of


@pytest.fixture
def site(local):
    """Pages that can be changed, with validators, and the paths whose bodies were sent."""
    pages, sent = {f"/{n}": f"<h1>Page {n}</h1><a href={2 * n}></a><a href={2 * n + 1}></a>" for n in range(1, 32)}, []

    def answer(head, _body):
        if not isinstance(page := pages.get(path_of(head), 404), str):
            return reply(status=page)
        if f'If-None-Match: "{zlib.crc32(page.encode())}"' in head:
            return b"HTTP/1.1 304 Same\r\n\r\n"
        sent.append(path_of(head))
        return reply(page, headers={"ETag": f'"{zlib.crc32(page.encode())}"'})

    _, origin, flags = local(answer)
    return pages, sent, lambda folder, *more: ["crawl", f"{origin}/1", "-o", folder, *flags, "--pace", "0", *more]


def files_in(folder):
    return {path.name: path.read_text() for path in folder.rglob("*") if path.is_file() and path.name != "index.jsonl"}


def test_a_second_run_rewrites_only_what_changed(site, tmp_path):
    (pages, sent, command), out = site, tmp_path / "out"
    assert cli(*command(out))[2].splitlines()[-1].startswith("31 new, 0 changed")
    assert re.fullmatch(
        r'---\nurl: "http.*/7"\ntitle: "Page 7"\ndigest: "sha256:\w{64}"\n---\n\n# Page 7\n', files_in(out)["7.md"]
    )
    stamps = {path: path.stat().st_mtime_ns for path in out.rglob("*.md")}
    pages |= {
        "/2": pages["/2"] + "<p>More",
        "/3": 404,
        "/4": 503,
        "/5": pages["/5"] + "<!-- nonce -->",
        "/32": "<p>New",
    }
    sent.clear()
    status, printed, _ = cli(*command(out))
    assert {re.sub(r"\s.*/", " ", line) for line in printed.splitlines()} == {"changed 2", "gone 3", "new 32"}
    assert status == 0 and sorted(sent) == ["/2", "/32", "/5"] and len(files_in(out)) == 31
    assert {path.name for path, stamp in stamps.items() if not path.exists() or path.stat().st_mtime_ns != stamp} == {
        "2.md",
        "3.md",
    }
    lines = [json.loads(line) for line in (out / "index.jsonl").read_text().splitlines()]
    assert len({line["url"] for line in lines}) == len(lines) and all(
        (out / line["crawl"]["file"]).exists() for line in lines if line["page"]
    )
    assert "limit of 3 pages" in cli(*command(out, "--max-pages", "3"))[2] and len(files_in(out)) == 31
    sent.clear()
    assert cli(*command(out))[1] == "" and not sent


def test_killed_five_times_it_ends_with_the_same_files(site, tmp_path):
    _, sent, command = site
    cli(*command(tmp_path / "whole"))
    sent.clear()
    for kill in range(1, 6):
        with subprocess.Popen(
            [COMMAND, *map(str, command(tmp_path / "cut", "--pace", "0.02"))], stdout=subprocess.DEVNULL
        ) as child:
            while child.poll() is None and len(sent) < 5 * kill:
                time.sleep(0.003)
            child.kill()
    assert cli(*command(tmp_path / "cut"))[0] == 0 and files_in(tmp_path / "cut") == files_in(tmp_path / "whole")
    assert len(sent) <= 31 + 5 * 2


def test_a_crawl_with_no_page_fails(tmp_path):
    assert cli("crawl", "http://10.0.0.1/", "-o", tmp_path)[0] == 3


def conceal(tmp_path, *values):
    with (tmp_path / "local.toml").open("a") as file:
        file.write(f"\nconceal = {json.dumps(values)}")


def test_urls_that_hold_secrets_each_get_a_file_and_are_refreshed(site, tmp_path):
    (pages, sent, command), out = site, tmp_path / "out"
    conceal(tmp_path, "127.0.0.1", "key-one", "key-two")
    pages.clear()
    pages |= {
        "/1": "<a href=a>a</a> <a href=b>b</a>",
        "/a": "<a href=k?key-one>1</a> <a href=k?key-two>2</a>",
        "/b": "<p>B",
    }
    pages |= {"/k?key-one": "<p>One", "/k?key-two": "<p>Two"}
    assert cli(*command(out))[2].splitlines()[-1].startswith("5 new")
    written = [f"{path.relative_to(out)} {path.read_text()}" for path in out.rglob("*") if path.is_file()]
    assert len(written) == 6 and not re.search(r"127\.0|key-(one|two)", "".join(written))
    sent.clear()
    pages |= {"/k?key-one": 404, "/k?key-two": "<p>Two, again"}
    assert sorted(line.split()[0] for line in cli(*command(out))[1].splitlines()) == ["changed", "gone"]
    # The index could not keep the links of /a, so that page is the one that is fetched again.
    assert sorted(sent) == ["/a", "/k?key-two"] and len(files_in(out)) == 4
    pages |= {"/1": "<p>No links", "/b": 410}
    assert sorted(line.split()[0] for line in cli(*command(out))[1].splitlines()) == ["changed", "gone"]


def test_a_page_that_was_saved_in_part_is_asked_for_in_full_next_time(site, tmp_path):
    (_, _, command), out = site, tmp_path / "out"
    cli(*command(out, "--max-depth", "0", "--max-bytes", "8"))
    assert cli(*command(out, "--max-depth", "0"))[1].startswith("changed") and "# Page 1" in files_in(out)["1.md"]


def test_a_saved_page_that_cannot_be_asked_for_again_is_kept_and_reported(site, tmp_path):
    (pages, _, command), out = site, tmp_path / "out"
    conceal(tmp_path, "acme")
    pages |= {"/1": "<a href=acme>on</a>", "/acme": "<p>Ours"}
    cli(*command(out))
    pages["/1"] = "<p>No links"
    said = cli(*command(out))[2]
    assert "/[redacted]: its file was kept unchecked" in said and "1 skipped" in said and len(files_in(out)) == 2


def test_a_refresh_follows_a_change_of_secrets(site, tmp_path):
    (pages, _, command), out = site, tmp_path / "out"
    pages |= {"/1": "<p>The key is sekrit123456. <a href=acme>on</a>", "/acme": "<p>Ours"}
    cli(*command(out))
    plain, configuration = files_in(out), (tmp_path / "local.toml").read_text()
    conceal(tmp_path, "sekrit123456", "acme")
    cli(*command(out))
    assert len(files_in(out)) == 2 and not re.search(
        "sekrit|acme", f"{files_in(out)}{(out / 'index.jsonl').read_text()}"
    )
    (tmp_path / "local.toml").write_text(configuration)
    cli(*command(out))
    assert files_in(out) == plain


def test_it_says_its_scope_first_and_writes_chunks_whose_ids_last(site, tmp_path):
    (pages, _, command), out, chunks = site, tmp_path / "out", tmp_path / "out" / "chunks.jsonl"
    pages["/1"] += "<h2 id=more>More</h2><p>Words</p><a href=//b.example></a>"
    said = cli(*command(out, "--chunks", chunks, "--drop", "p"))[2].splitlines()
    assert re.fullmatch(r"scope: http://127.0.0.1:\d+/", said[0]) and "1 skipped (out of scope: 1)" in said[-1]
    before = [json.loads(line) for line in chunks.read_text().splitlines()]
    assert (before[0]["headings"], before[0]["url"][-7:], len(before)) == (["Page 1", "More"], "/1#more", 31)
    pages |= {"/2": 503, "/3": pages["/3"] + "<h2>New</h2>"}
    after = map(json.loads, cli(*command(out, "--chunks", "-", "--drop", "p"))[1].splitlines())
    assert [chunk["text"] for chunk in after if chunk not in before] == ["# Page 3\n\n## New"]
    for name in ("index.jsonl", "../local.toml", "no/folder"):
        assert cli(*command(out, "--chunks", out / name))[0] == 2

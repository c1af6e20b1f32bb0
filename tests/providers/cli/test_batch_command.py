import json
import signal
import subprocess
import time
from collections import Counter

import pytest

from pinned_providers.testing import reply
from tests.support.helpers import COMMAND, cli, typed
from tests.support.servers import path_of


def site(head, _body):
    if path_of(head) == "/robots.txt":
        return typed("text/plain", "User-agent: *\nDisallow: /private")
    return reply(f"<h1>{path_of(head)}</h1>")


def test_a_line_for_each_url(local):
    _, origin, flags = local(site)
    listed = f"\ufeffURL\r\n{origin}/a\r\n\r\n# note\r\nhttp://[\r\n{origin}/private\r\n{origin}/a".encode()
    status, out, err = cli("batch", "-", *flags, "--pace", "0", stdin=listed)
    found = {item["url"]: item["status"] for item in map(json.loads, out.splitlines())}
    assert found == {f"{origin}/a": "ok", "http://[": "refused", f"{origin}/private": "refused"}
    assert (status, err) == (0, "3 URLs: 1 ok, 2 refused, 0 failed\n")
    assert "2 ok" in cli("batch", "-", *flags, "--pace", "0", "--ignore-robots", stdin=listed)[2]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_resuming_loses_and_repeats_no_finished_url(local, tmp_path, how):
    server, origin, flags = local(site)
    urls, out = [f"{origin}/{n}" for n in range(30)], tmp_path / "out.jsonl"
    (tmp_path / "urls").write_text("\n".join(urls))
    args = ["batch", tmp_path / "urls", *flags, "-o", out]
    with subprocess.Popen([COMMAND, *args, "--pace", "0.2"], stderr=subprocess.PIPE) as child:
        while child.poll() is None and not (out.exists() and out.read_bytes().count(b"\n") >= 3):
            time.sleep(0.02)
        child.send_signal(how)
        assert b"Traceback" not in child.stderr.read()
    finished = [json.loads(line)["url"] for line in out.read_text().splitlines()]
    assert 3 <= len(finished) < 30
    with out.open("a") as file:
        file.write('{"format": 1, "url": "http://12')  # cut in the middle of a line
    assert cli(*args, "--pace", "0")[0] == 0
    assert sorted(json.loads(line)["url"] for line in out.read_text().splitlines()) == sorted(urls)
    asked = Counter(origin + path_of(head) for head in server.heads)
    assert {asked[url] for url in finished} == {1}


def test_another_file_is_left_alone(tmp_path):
    (tmp_path / "notes").write_text("my notes")
    status, _, err = cli("batch", "-", "-o", tmp_path / "notes", stdin=b"fixture.invalid/article")
    assert status == 2 and "left alone" in err and (tmp_path / "notes").read_text() == "my notes"


def test_running_again_retries_what_failed_in_passing(local, tmp_path):
    statuses = {"/robots.txt": 404, "/busy": 429, "/down": 503, "/gone": 404}
    server, origin, flags = local(lambda head, _: reply(b"text", status=statuses.get(path_of(head), 200)))
    listed = "\n".join(origin + path for path in ("/busy", "/down", "/gone", "/down#x")).encode()
    args = "batch", "-", *flags, "--pace", "0", "-o", tmp_path / "out"
    assert cli(*args, stdin=listed)[0] == 1
    statuses = {}
    assert cli(*args, stdin=listed)[0] == 0
    lines = [json.loads(line) for line in (tmp_path / "out").read_text().splitlines()]
    assert [line["status"] for line in sorted(lines, key=lambda line: line["url"])] == ["ok", "ok", "ok", "error"]
    assert Counter(map(path_of, server.heads)) == {"/robots.txt": 2, "/busy": 2, "/down": 2, "/gone": 1}


def test_sigterm_leaves_no_part_of_a_download(local, tmp_path):
    server, origin, flags = local(handler=lambda peer: (peer.head(), peer.pause(30)))
    (tmp_path / "out").mkdir()
    with subprocess.Popen([COMMAND, "get", origin, *flags, "-o", tmp_path / "out" / "file"]) as child:
        while child.poll() is None and not server.heads:
            time.sleep(0.02)
        child.terminate()
    assert child.returncode == -signal.SIGTERM and not list((tmp_path / "out").iterdir())


def test_urls_that_look_the_same_once_scrubbed_are_told_apart(local, tmp_path):
    server, origin, flags = local(reply("<p>x"))
    with (tmp_path / "local.toml").open("a") as file:
        file.write('\nconceal = ["key-one", "key-two"]')

    def run(*keys):
        server.heads.clear()
        (tmp_path / "urls").write_text("".join(f"{origin}/?{key}\n" for key in keys))
        cli("batch", tmp_path / "urls", "-o", tmp_path / "out", "--ignore-robots", "--pace", "0", *flags)
        return [head.split()[1] for head in server.heads]

    assert [run("key-one"), run("key-one", "key-two"), run("key-one", "key-two")] == [["/?key-one"], ["/?key-two"], []]
    assert "key-" not in (tmp_path / "out").read_text()
    as_before = json.loads((tmp_path / "out").read_text().splitlines()[0])
    del as_before["url_sha256"]
    (tmp_path / "out").write_text(json.dumps(as_before) + "\n")
    assert run("key-one") == [] and len(run("key-one", "key-two")) == 2


@pytest.mark.parametrize(
    "first", [reply("<h1>Tides</h1><p>All of it")[:-4], reply("<div id=app></div><script></script>")]
)
def test_a_cut_reply_or_a_shell_is_tried_again_and_chunks_cover_both_runs(local, tmp_path, first):
    pages = {"/a": reply("<h1>Pools</h1>"), "/b": first}
    _, origin, flags = local(handler=lambda peer: peer.send(pages[path_of(peer.head())]))
    args = "batch", "-", *flags, "--pace", "0", "--ignore-robots", "-o", tmp_path / "out", "--chunks", "-"
    listed = f"{origin}/a\n{origin}/a#again\n{origin}/b".encode()
    assert "1 failed" in cli(*args, stdin=listed)[2]
    pages["/b"] = reply("<h1>Tides</h1><p>All of it")
    chunks = map(json.loads, cli(*args, "--chunk-length", "10", stdin=listed)[1].splitlines())
    assert [chunk["text"] for chunk in chunks] == ["# Pools", "# Tides", "All of it"]


def test_pages_are_read_again_under_other_reading_options(local, tmp_path):
    _, origin, flags = local(reply("<h1>Tides</h1><p>Words"))
    args, listed = ("batch", "-", *flags, "-o", tmp_path / "out"), origin.encode()
    said = [
        cli(*args, *more, stdin=listed)[2] for more in ([], ["--render", "auto"], ["--select", "p"], ["--select", "p"])
    ]
    assert ["done before" in each for each in said] == [False, True, False, True]
    assert json.loads((tmp_path / "out").read_text())["page"]["markdown"] == "Words"

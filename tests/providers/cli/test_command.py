import hashlib
import json
import os
import pkgutil
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from pinned_http import Policy, __version__
from pinned_providers.cli import commands
from pinned_providers.cli.group import command
from pinned_providers.replay import RecordingNetwork
from pinned_providers.testing import reply
from tests.support.helpers import COMMAND, CROWDED_PAGE, SECRET, cli, typed

ARTICLE = "https://fixture.invalid/article"


def on_terminal(*args):
    """What a terminal would be sent."""
    ours, theirs = pty.openpty()
    with subprocess.Popen([COMMAND, *map(str, args)], stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as screen, suppress(OSError):
            while piece := screen.read(65536):
                shown += piece
    return shown.decode()


def test_version_and_help():
    assert __version__ in cli("--version")[1]
    status, out, _ = cli("--help")
    assert status == 0 and all(f"\n  {name} " in out for name in command.list_commands(None))
    assert cli()[0] == cli("nonsense")[0] == 2


def test_read_prints_markdown_and_a_receipt():
    status, out, err = cli("read", "fixture.invalid/old-article")
    page = json.loads(cli("read", ARTICLE, "--json")[1])
    assert (status, out) == (0, page["markdown"] + "\n") and out.startswith("# How to read a tide pool")
    assert err.startswith(f"{ARTICLE}: 200") and page["body_sha256"] in err and "packaged-recording" in err


def test_read_says_what_it_left_out(local):
    _, origin, flags = local(reply(CROWDED_PAGE))
    status, out, err = cli("read", origin, *flags)
    assert status == 0 and "Unseen" not in out and "--whole-page keeps" in err and "note: 12 characters" in err


@pytest.mark.skipif(os.name != "posix", reason="needs ulimit")
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("words", [["read"], ["read", "--json"], ["get"]])
def test_output_that_is_written_in_part_is_a_failure(local, tmp_path, words, unbuffered):
    _, origin, flags = local(typed("text/plain", "tide " * 4000))
    command = ["sh", "-c", 'ulimit -f 4; exec "$@" >out', "sh", COMMAND, *words, origin, *map(str, flags)]
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, timeout=60)
    assert done.returncode == 1 and b"File too large" in done.stderr


def test_selftest():
    status, out, _ = cli("selftest", "--json")
    assert status == 0 and json.loads(out).items() >= {"ok": True, "cases": 20, "failures": {}}.items()


@pytest.mark.parametrize(
    ("args", "stdin", "status", "says"),
    [
        (["read", "http://[::1"], "", 3, "invalid URL"),
        (["read", "ftp://fixture.invalid/"], "", 3, "only http and https"),
        (["read", "http://localhost/"], "", 3, "local_name"),
        (["read", "https://fixture.invalid/inward"], "", 3, "not a public address"),
        (["read", ARTICLE, "--allow-host", "a.example"], "", 3, 'add "fixture.invalid"'),
        (["read", ARTICLE, "--allow-host", "https://a.example/"], "", 2, "not a host pattern"),
        (["read", ARTICLE, "--timeout", "nan"], "", 2, "timeout"),
        (["read", ARTICLE, "--ca-file", "absent.pem"], "", 2, "CA file absent.pem"),
        (["read", ARTICLE, "--config", "broken"], "", 2, "not valid TOML"),
        (["read", ARTICLE, "--replay", "broken"], "", 2, "is not a recording"),
        (["read", ARTICLE, "--success-selector", "a["], "", 2, "selector"),
        (["read", ARTICLE, "--success-selector", "#absent"], "", 1, "verdict"),
        (["get", ARTICLE, "-H", "X: a\r\nY: b"], "", 3, "CR"),
        (["get", ARTICLE, "-H", "Host: a.example"], "", 3, "Host header cannot be set"),
        (["get", ARTICLE, "-H", "no colon"], "", 2, "Name: value"),
        (["get", ARTICLE, "--max-bytes", "5"], "", 3, "max_bytes"),
        (["get", ARTICLE, "-o", "absent/file"], "", 1, "absent"),
        (["run", "web.fetch"], "{", 2, "not valid JSON"),
        (["run", "web.fetch"], '{"url": "https://fixture.invalid/", "colour": 1}', 3, "colour"),
        (["run", "web.fetch"], f'{{"url": "{ARTICLE}", "credential_ref": "k"}}', 3, "unresolved_secret_ref"),
        (["run", "web.fetch", "--secret", "k=ABSENT_VARIABLE"], "", 2, "ABSENT_VARIABLE"),
        (["run", "nonsense"], "", 3, "web.fetch"),
        (["search", "x"], "", 3, "searxng"),
        (["verify", "broken"], "", 2, "not JSON"),
        (["batch", "absent"], "", 2, "absent"),
        (["proxy", "--listen", "nonsense"], "", 2, "HOST:PORT"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_bad_input_names_its_cause(tmp_path, args, stdin, status, says):
    (tmp_path / "broken").write_text("[{")
    found, out, err = cli(*args, stdin=stdin.encode(), cwd=tmp_path)
    assert found == status and says in (out if args[0] == "run" and status == 3 else err)


def test_check_judges_each_url():
    status, out, _ = cli("check", ARTICLE, "http://u:password@0x7f.1/", "a\x1bb")
    assert status == 3 and [line.split("\t")[0] for line in out.splitlines()] == ["ok", "refused", "refused"]
    assert "password" not in out and "\x1b" not in out


def test_get_takes_curls_flags(local, tmp_path):
    server, origin, flags = local(lambda head, body: typed("text/plain", b"\xff" + body))
    (tmp_path / "body").write_text("b=é")
    args = ["-X", "PUT", "-H", "X-A: 1", "-d", "a=1", "-d", "@body", "-o", "out"]
    status, out, err = cli("get", origin, *flags, *args, cwd=tmp_path)
    saved = (tmp_path / "out").read_bytes()
    assert (status, out, saved) == (0, "", b"\xffa=1&b=\xc3\xa9") and hashlib.sha256(saved).hexdigest() in err
    assert server.heads[0].startswith("PUT / ") and "X-A: 1\r\n" in server.heads[0]
    assert cli("get", origin, *flags, "-I")[1].startswith("HTTP/1.1 200\nContent-Type: text/plain\n")


def test_an_error_status_fails_and_harms_no_file(local, tmp_path):
    _, origin, flags = local(reply("gone", status=404))
    (tmp_path / "out").write_text("kept")
    assert cli("get", origin, *flags)[:2] == (1, "gone")
    assert cli("get", origin, *flags, "-o", tmp_path / "out")[0] == 1 and (tmp_path / "out").read_text() == "kept"


def test_a_challenge_fails_and_is_not_printed(local):
    _, origin, flags = local(reply("<title>Just a moment...</title>Wait<script>_cf_chl_opt</script>"))
    status, out, err = cli("read", origin, *flags)
    assert (status, out) == (1, "") and "challenge" in err


@pytest.mark.parametrize("subcommand", ["read", "get"])
def test_a_terminal_gets_no_commands_and_a_pipe_the_exact_text(local, subcommand):
    text = "a\x1b]0;title\x07b\u009b2J\rc\n"
    _, origin, flags = local(typed("text/plain; charset=utf-8", text))
    assert r"a\x1b]0;title\x07b\x9b2J\rc" in on_terminal(subcommand, origin, *flags)
    assert cli(subcommand, origin, *flags)[1] == text


def test_progress_is_for_a_terminal(local, tmp_path):
    _, origin, flags = local(reply(bytes(2_000_000)))
    assert " of 2.0 MB" in on_terminal("get", origin, *flags, "-o", tmp_path / "out")
    assert " of 2.0 MB" not in cli("get", origin, *flags, "-o", tmp_path / "out")[2]


def endless(peer):
    peer.request()
    peer.send(b"HTTP/1.1 200 OK\r\n\r\n")
    for _ in range(3000):
        peer.send(bytes(10_000))
        peer.pause(0.01)


def test_a_closed_pipe_is_quiet(local):
    _, origin, flags = local(handler=endless)
    with subprocess.Popen([COMMAND, "get", origin, *flags], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.read(1)
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 141)


def test_ctrl_c_is_quiet_and_leaves_no_file(local, tmp_path):
    server, origin, flags = local(handler=endless)
    with subprocess.Popen([COMMAND, "get", origin, *flags, "-o", tmp_path / "out"], stderr=subprocess.PIPE) as child:
        while not server.heads and child.poll() is None:
            server.stopping.wait(0.02)
        child.send_signal(signal.SIGINT)
        assert (child.stderr.read(), child.wait()) == (b"", 130)
    assert os.listdir(tmp_path) == ["local.toml"]


def test_record_then_replay(local, tmp_path):
    server, origin, flags = local(reply("<h1>Recorded</h1>"))
    first = cli("get", origin, *flags, "-H", f"X-Key: {SECRET}", "--record", tmp_path / "run.json")
    again = cli("get", origin, *flags, "-H", f"X-Key: {SECRET}", "--replay", tmp_path / "run.json")
    assert first == again == (0, "<h1>Recorded</h1>", "") and server.accepted == 1
    assert SECRET not in (tmp_path / "run.json").read_text()


def test_run_with_a_secret_then_verify(session, net, tmp_path):
    fields = {"url": "https://a.example/", "credential_ref": "k"}
    net.serve("https://a.example/", reply("<h1>Private</h1>"))
    with RecordingNetwork(tmp_path / "run.json", net) as recorder:
        session(network=recorder, secrets={"k": SECRET}, policy=Policy(["a.example"])).run("web.fetch", fields)
    for more in ([], ["--capture"]):
        args = [
            "run",
            "web.fetch",
            "--secret",
            "k=KEY",
            "--allow-host",
            "a.example",
            "--replay",
            tmp_path / "run.json",
            *more,
        ]
        status, out, _ = cli(*args, stdin=json.dumps(fields).encode(), env={"KEY": SECRET})
        assert status == 0 and cli("verify", "-", stdin=out.encode())[:2] == (0, "consistent\n")
    changed = json.dumps({**json.loads(out), "byte_length": 1}).encode()
    assert cli("verify", "-", stdin=changed)[:2] == (1, "differs: byte_length\n")


def test_search():
    status, out, _ = cli("search", "tide", "pools", "--instance-url", "https://fixture.invalid/searxng", "--limit", "2")
    assert status == 0 and [line[:2] for line in out.splitlines() if line[0] != " "] == ["1.", "2."]


def test_every_module_of_commands_is_a_command():
    modules = {module.name for module in pkgutil.iter_modules(commands.__path__)}
    assert modules == {name.replace("-", "_") for name in command.list_commands(None)}


@pytest.mark.parametrize("name", ["batch", "crawl", "mcp", "proxy"])
def test_a_command_that_may_run_for_long_collects_garbage_as_python_does(name):
    code = """import atexit, gc
usual = gc.isenabled(), gc.get_threshold()
atexit.register(lambda: print(usual == (gc.isenabled(), gc.get_threshold())))
from pinned_providers.cli import main
main()"""
    done = subprocess.run([sys.executable, "-c", code, name, "--help"], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("\nTrue\n")


@pytest.mark.skipif(sys.platform != "linux", reason="needs the sandbox's modules")
def test_a_sandbox_collects_garbage_as_python_does_once_it_serves_its_command():
    code = """import gc, sys
from pinned_providers.cli import garbage
from pinned_providers.cli.proxy import serving
usual = gc.isenabled(), gc.get_threshold()
garbage.collect_garbage_seldom()
serving.serve = lambda *_: sys.exit(print(usual == (gc.isenabled(), gc.get_threshold())))
serving.serve_contained(None)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True\n"


@pytest.mark.parametrize("subcommand", [["get", ARTICLE], ["mcp"], ["proxy"], ["sandbox"]], ids=lambda words: words[0])
@pytest.mark.parametrize("flag", ["--config", "--audit", "--proxy", "--ca-file"])
def test_a_second_value_does_not_cancel_the_first(tmp_path, subcommand, flag):
    status, out, err = cli(*subcommand, flag, "one", flag, "two", cwd=tmp_path)
    assert (status, out) == (2, "") and f"{flag} is given more than once" in err


@pytest.mark.parametrize(
    ("content_type", "body", "expected"),
    [
        (
            "text/markdown",
            "# Tides\n\nLow<!-- unseen --> water <span hidden>unseen</span>at noon.\n",
            "Low water at noon.",
        ),
        ("text/plain", "Tides " * 9000 + "![low](https://a.example/)", "```\nTides"),
        ("text/html", "<h1>Tides</h1><p>Low\u200b water, [at]\u200b(noon).", "Low water"),
    ],
)
def test_the_worker_for_one_page_loads_what_it_turns_out_to_need(local, content_type, body, expected):
    _, origin, flags = local(
        lambda *_: reply(body.encode(), headers={"Content-Type": f"{content_type}; charset=utf-8"})
    )
    status, printed, _ = cli("read", origin, *flags)
    assert status == 0 and expected in printed and "unseen" not in printed

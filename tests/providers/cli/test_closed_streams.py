import json
import subprocess
import sys

import pytest

from tests.support.helpers import COMMAND, cli

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs sh and /dev/full")

URL = "https://fixture.invalid/article"
PRINTING = [f"read {URL}", f"get {URL}", f"check {URL}", "batch urls", "run allowed_hosts", "proxy", "--help"]


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "urls").write_text(URL)

    def run(line):
        done = subprocess.run(
            ["sh", "-c", f'exec "$0" {line}', COMMAND],
            cwd=tmp_path,
            input="",
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert "Traceback" not in done.stderr and "Exception ignored" not in done.stderr, done.stderr
        return done

    return run


@pytest.mark.parametrize("how", [">&-", ">/dev/full"])
@pytest.mark.parametrize("line", PRINTING)
def test_data_that_cannot_be_printed_is_a_failure(shell, line, how):
    done = shell(f"{line} {how}")
    assert done.returncode == 1 and done.stderr.startswith("error: ")


@pytest.mark.parametrize("how", ["2>&-", "2>/dev/full", "2>&- <&-"])
def test_with_no_stderr_the_markdown_is_the_same(shell, how):
    done = shell(f"read {URL} {how}")
    assert (done.returncode, done.stdout) == cli("read", URL)[:2]
    assert [shell(f"{line} {how}").returncode for line in ("read http://10.0.0.1/", "read")] == [3, 2]


@pytest.mark.parametrize("line", [f"get {URL} -o out", "batch urls -o out", f"crawl {URL} -o out --max-depth 0"])
def test_a_command_that_writes_files_needs_no_stream(shell, tmp_path, line):
    assert shell(f"{line} --audit audit <&- >&- 2>&-").returncode == 0 and (tmp_path / "out").exists()
    assert {json.loads(line)["origin"] for line in (tmp_path / "audit").read_text().splitlines()} == {URL[:23]}


@pytest.mark.parametrize("line", ["run web.fetch", "batch -", f"get {URL} -d @-"])
def test_a_closed_stdin_is_not_taken_for_an_empty_one(shell, line):
    done = shell(f"{line} <&-")
    assert done.returncode in (1, 2) and done.stderr.startswith("error: ")


def test_a_proxy_with_nowhere_to_keep_its_record_does_not_start(shell):
    assert shell("proxy 2>&-").returncode == 2


def test_the_mcp_server_says_why_it_cannot_answer(shell, tmp_path):
    pytest.importorskip("mcp")
    (tmp_path / "ping").write_text('{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n' * 50)
    for how in (">&-", ">/dev/full"):
        done = shell(f"mcp <ping {how}")
        assert done.returncode == 1 and "error: " in done.stderr

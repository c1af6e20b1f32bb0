"""Runs every `python`, `sh`, `toml` and `json` block. A `shell` block installs or measures, and is not run here."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from conftest import SEALED
from pinned_providers import Session
from tests.support.helpers import ROOT, example_of

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, text in enumerate(re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text("utf-8")))
    ]


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().splitlines()


@pytest.mark.parametrize("text", blocks("python browser"))
def test_in_the_browser_too(text, tmp_path):
    if not (SEALED and shutil.which("chromium") and find_spec("playwright")):
        pytest.skip(
            "needs Chromium, the browser extra, and a sealed network namespace: run it as root under tests/seal"
        )
    test_python_prints_what_its_comments_say(text, tmp_path)


@pytest.mark.parametrize("text", blocks("python sandbox"))
def test_in_a_sandbox_too(text, tmp_path, monkeypatch):
    if not (SEALED and shutil.which("bwrap") and shutil.which("curl")):
        pytest.skip("needs bubblewrap, curl, and a sealed network namespace: run it as root under tests/seal")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    test_python_prints_what_its_comments_say(text, tmp_path)


@pytest.mark.parametrize("text", blocks("python"))
def test_python_prints_what_its_comments_say(text, tmp_path):
    (tmp_path / "example.py").write_text(text, "utf-8")
    assert run([sys.executable, "example.py"], tmp_path) == re.findall(r"(?m)^ *print\(.*?\)  # (.*)$", text)


@pytest.mark.parametrize("text", blocks("python hooks"))
def test_beside_the_webhook_recipe(text, tmp_path):
    """The guide's service runs in tests/sealed."""
    (tmp_path / "hooks.py").write_text(example_of("webhooks", "python"), "utf-8")
    test_python_prints_what_its_comments_say(text, tmp_path)


@pytest.mark.parametrize("text", blocks("sh"))
def test_commands_succeed(text, tmp_path):
    printed = run(["sh", "-ec", text], tmp_path)
    assert printed or (tmp_path / re.search(r"-o (\S+)", text)[1]).stat().st_size


def test_the_readme_shows_what_the_main_command_prints(tmp_path):
    shown = re.search(r"(?ms)^```text\n(.*?)^```$", PAGES[0].read_text("utf-8"))[1].splitlines()
    assert run(["pinned-http", "read", "https://fixture.invalid/article"], tmp_path)[: len(shown)] == shown


@pytest.mark.parametrize("text", blocks("toml"))
def test_configuration_loads(text, tmp_path, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "some-token")
    (tmp_path / "pinned.toml").write_text(text, "utf-8")
    with Session.from_config(tmp_path / "pinned.toml") as web:
        assert web.run("allowed_hosts").output["hosts"] == ["example.com", "*.example.com"]


@pytest.mark.parametrize("text", blocks("json"))
def test_mcp_configuration_starts_a_server(text, tmp_path):
    server = json.loads(text)["mcpServers"]["web"]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "docs", "version": "1"}}
    command = [Path(sys.executable).with_name(server["command"]), *server["args"]]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | server.get("env", {}), text=True, **pipes) as child:
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
        print(json.dumps(request), file=child.stdin, flush=True)
        assert "tools" in json.loads(child.stdout.readline())["result"]["capabilities"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```$", "", page.read_text("utf-8"))
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", prose):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / (name or page.name)).read_text("utf-8"))
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_threat_model_lists_each_file_of_the_core_once():
    table = (ROOT / "docs" / "threat-model.md").read_text("utf-8").partition("| Step | Files |")[2]
    listed = [name for cell in re.findall(r"(?m)^\| \d+ \|(.*?)\|", table) for name in re.findall("`(.*?)`", cell)]
    core = ROOT / "pinned_http"
    assert sorted(listed) == sorted(path.relative_to(core).as_posix() for path in core.rglob("[!_]*.py"))


def test_the_architecture_page_names_only_files_that_exist():
    paths = re.findall(r"`([\w./]+(?:/|\.py))`", (ROOT / "docs" / "architecture.md").read_text("utf-8"))
    missing = [path for path in paths if not any((top / path).exists() for top in (ROOT, ROOT / "providers" / "pages"))]
    assert paths and not missing

"""`pinned-http allow`, and the file that it keeps."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.helpers import COMMAND

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox is for Linux")


@pytest.fixture
def allow(tmp_path):
    (project := tmp_path / "project").mkdir()

    def run(*arguments):
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        done = subprocess.run([COMMAND, "allow", *arguments], cwd=project, env=env, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    run.file = lambda: next(tmp_path.glob(".local/state/pinned-http/projects/project-*/settings.json"))
    return run


def test_format_1_opens_and_keys_of_later_releases_are_kept(allow):
    allow("a.example")
    allow.file().write_text('{"format": 1, "project": "/p", "allow": ["*.example.org", "git.example:22"], "later": 1}')
    allow("b.example")
    assert allow("--list") == (0, "*.example.org\ngit.example:22\nb.example\n")
    assert json.loads(allow.file().read_text())["later"] == 1


@pytest.mark.parametrize(
    "content", ["{", "[]", '{"format": 2, "allow": []}', '{"format": 1, "allow": "ab"}', '{"format": 1, "allow": [1]}']
)
def test_a_damaged_file_is_named_and_left_alone(allow, content):
    allow("a.example")
    allow.file().write_text(content)
    status, said = allow("b.example")
    assert status == 2 and str(allow.file()) in said and allow.file().read_text() == content


@pytest.mark.parametrize(
    "arguments", [[], ["--remove"], ["--list", "a.example"], ["a.example", "a b"], ["--remove", "a.example"]]
)
def test_a_mistake_changes_nothing(allow, arguments):
    assert allow(*arguments)[0] == 2 and allow("--list") == (0, "")


def test_several_at_once_lose_none(allow):
    hosts = [f"{name}.example" for name in "abcdef"]
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(allow, hosts))
    assert sorted(allow("--list")[1].split()) == hosts

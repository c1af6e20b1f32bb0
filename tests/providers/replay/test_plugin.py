import os
import subprocess
import sys

USER_TEST = """
import asyncio, os, sys, time, pytest

@pytest.fixture
def network_to_record():
    from pinned_providers.testing import FakeNetwork, reply
    return FakeNetwork().serve("https://a.example/*", reply(os.environ["SAYS"]))

def test_unused():
    assert not {"pinned_http", "h11", "msgspec"} & set(sys.modules)

@pytest.mark.parametrize("n", ["a/b", "a b"])
def test_site(recorded_network, n):
    from pinned_providers import Session
    assert Session(network=recorded_network).get("https://a.example/").text == "first"

@pytest.fixture(scope="module")
def made_earlier():
    from pinned_providers import Session
    return Session()

@pytest.fixture
def replay_options():
    return {"ignore_query": ["at"]}

@pytest.fixture
def logs_in_and_out(made_earlier):
    yield made_earlier.get("https://a.example/in")
    made_earlier.get("https://a.example/out")

def test_application(logs_in_and_out, made_earlier, recorded_network):
    from pinned_http import AsyncClient, Client
    from pinned_providers import Session
    from pinned_providers.integrations.urllib import build_opener
    url = f"https://a.example/?at={time.time()}"
    bodies = [made_earlier.get(url).content, Session().get(url).content, build_opener().open(url).read()]
    bodies += [Client().request("GET", url).content, asyncio.run(AsyncClient().request("GET", url)).content]
    assert set(bodies) == {b"first"}

def test_afterwards():
    from pinned_http.client.surface import Engine
    assert Engine.stand_in is None
"""


def test_the_pytest_plugin(tmp_path):
    def run(says, ci=""):
        env = os.environ | {"SAYS": says, "CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [sys.executable, "-m", "pytest", "-q", "-p", "pinned_http"]
        out = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout
        return out, len(list(tmp_path.glob("recordings/test_user/*.json")))

    (tmp_path / "test_user.py").write_text(USER_TEST)
    for says, ci, summary, files in (
        ("first", "true", "nothing is recorded in CI", 0),
        ("wrong", "", "3 failed, 2 passed", 0),
        ("first", "", "5 passed", 3),
        ("changed", "true", "5 passed", 3),
    ):
        out, found = run(says, ci)
        assert summary in out and found == files

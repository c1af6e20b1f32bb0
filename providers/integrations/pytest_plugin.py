"""The `recorded_network` fixture. pytest loads this in every run, so it imports nothing of ours until a test asks."""

import hashlib
import os
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

import pytest

_PASSED = pytest.StashKey[bool]()


@pytest.fixture
def network_to_record() -> Any:
    """What `recorded_network` records from. Override it to record something other than the system's network."""
    return None


@pytest.fixture
def replay_options() -> dict[str, Any]:
    """The keywords that `recorded_network` gives to `ReplayNetwork`. Override it to name what is to be ignored."""
    return {}


@pytest.fixture
def record_options() -> dict[str, Any]:
    """The keywords that `recorded_network` gives to `RecordingNetwork`. Override it to name fields to keep in clear."""
    return {}


@pytest.fixture
def recorded_network(request: pytest.FixtureRequest) -> Iterator[Any]:
    """Replays recordings/<module>/<test>.json. If there is none, a passing run records it, but never in CI.

    While it is active, it serves every client that was given no network.
    """
    from pinned_http.client.surface import Engine

    with _network_for(request) as network, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Engine, "stand_in", network)
        yield network


@pytest.fixture(autouse=True)
def _recorded_network_comes_first(request: pytest.FixtureRequest) -> None:
    """Or a fixture that a test names before it would be set up and torn down on the real network."""
    if "recorded_network" in request.fixturenames:
        request.getfixturevalue("recorded_network")


@contextmanager
def _network_for(request: pytest.FixtureRequest) -> Iterator[Any]:
    from ..replay import RecordingNetwork, ReplayNetwork

    test = request.node.nodeid.partition("::")[2]
    name = re.sub(r"[^\w.-]+", "-", test)[:100]
    if name != test:  # two sets of parameters must not share a file
        name = f"{name.rstrip('-')}-{hashlib.sha256(test.encode()).hexdigest()[:8]}"
    path = request.path.parent / "recordings" / request.path.stem / f"{name}.json"
    if path.exists():
        yield ReplayNetwork(path, **request.getfixturevalue("replay_options"))
        return
    if os.environ.get("CI", "").lower() not in ("", "0", "false"):
        pytest.fail(
            f"{path} is missing, and nothing is recorded in CI; run the test locally and commit it", pytrace=False
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    recorder = RecordingNetwork(
        path, request.getfixturevalue("network_to_record"), **request.getfixturevalue("record_options")
    )
    yield recorder
    if request.node.stash.get(_PASSED, False):
        recorder.save()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    yield
    item.stash[_PASSED] = True

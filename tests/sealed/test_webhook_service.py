"""The webhook guide's service, as it is printed there: FastAPI under uvicorn, Redis, and a forking Celery worker."""

import hmac
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import pytest

from pinned_http import Error, Headers
from pinned_providers import Session
from pinned_providers.testing import reply
from tests.sealed.conftest import ADDRESS
from tests.support.helpers import example_of
from tests.support.servers import path_of

pytest.importorskip("celery")
pytest.importorskip("fastapi")

SITE, API = "https://www.example.com", "http://127.0.0.1:8000"
ENV = os.environ | {"REDIS_URL": "redis://127.0.0.1:6379", "SIGNING_KEY": "their key"}
CUT = reply("whole")[:-1]
ANSWERS = {
    "/fine": [reply(status=204)],
    "/outage": [reply(status=500), reply(status=522), reply(status=200)],
    "/hangs-up": [b"", reply(status=200)],
    "/talkative": [reply(bytes(6 << 20))],
    "/no": [reply("bad signature", status=400)],
    "/moved": [reply(status=307, headers={"Location": "https://inside.example/"})],
    "/cut": [CUT],
}
MORE_TASKS = """
from service import queue
from hooks import web

@queue.task(name="raw")
def raw(url):
    web.post(url).raise_for_status()
"""


def eventually(ask):
    for _ in range(600):
        with suppress(Error):
            if answer := ask():
                return answer
        time.sleep(0.1)
    pytest.fail("it did not happen in a minute")


@pytest.fixture
def received(serve, certificate):
    """Each path's requests, as headers and body."""
    requests = {path: [] for path in ANSWERS}

    def handler(peer):
        head, body = peer.request()
        seen, answers = requests[path_of(head)], ANSWERS[path_of(head)]
        seen.append((Headers(line.split(": ", 1) for line in head.splitlines()[1:]), body))
        peer.send(answers[min(len(seen), len(answers)) - 1].replace(b"\r\n", b"\r\nConnection: close\r\n", 1))

    serve(handler, certificate, (ADDRESS, 443))
    return requests


@pytest.fixture
def api(program, tmp_path, ca_file):
    recipe = example_of("webhooks", "python").replace("Session(policy=", f"Session(ca_file={ca_file!r}, policy=")
    (tmp_path / "hooks.py").write_text(recipe)
    (tmp_path / "service.py").write_text(example_of("webhooks", "python service"))
    (tmp_path / "more.py").write_text(MORE_TASKS)
    commands = [
        [program("redis-server"), "--save", "", "--bind", "127.0.0.1"],
        [sys.executable, "-m", "celery", "--app", "service:queue", "worker", "--concurrency", "2", "--include", "more"],
        [sys.executable, "-m", "uvicorn", "service:app"],
    ]
    with ExitStack() as stack:
        for command in commands:
            stack.callback(stack.enter_context(subprocess.Popen(command, cwd=tmp_path, env=ENV)).terminate)
        web = stack.enter_context(Session(endpoint=API))
        eventually(lambda: web.get("/events/none").status_code == 200)
        yield web


def test_it_delivers_retries_and_reports(api, received):
    def post(url):
        return api.post("/events", json={"customer": "acme", "url": url, "payload": {"paid": True}})

    def report(event):
        found = api.get(f"/events/{event}").json()
        return found["state"] != "pending" and (found["state"], found["attempts"], found["message"])

    ids = {path: post(SITE + path).json()["id"] for path in ANSWERS}
    assert {path: eventually(lambda event=event: report(event)) for path, event in ids.items()} == {
        "/fine": ("delivered", 1, ""),
        "/outage": ("delivered", 3, ""),
        "/hangs-up": ("delivered", 2, ""),
        "/talkative": ("delivered", 1, ""),
        "/cut": ("delivered", 1, ""),
        "/no": ("rejected", 1, "The server answered with the status 400."),
        "/moved": ("rejected", 1, "The server answered with the status 307."),
    }
    for headers, body in received["/outage"]:
        then, signature = (part.partition("=")[2] for part in headers["x-signature"].split(","))
        signed = f"{ids['/outage']}.{then}.".encode() + body
        assert signature == hmac.new(b"their key", signed, "sha256").hexdigest()
        assert (headers["idempotency-key"], json.loads(body)) == (ids["/outage"], {"paid": True})

    inside, absent, plain = map(post, ["https://inside.example/", "https://absent.example/", "http://www.example.com/"])
    assert (inside.status_code, inside.content) == (422, absent.content) and "127." not in inside.text
    assert plain.json() == {"detail": "The URL must use https."}


def test_an_error_that_leaves_a_task_comes_out_of_the_queue_whole(api, received, tmp_path):
    ask = "\n".join([
        "import json, sys, pinned_http; from service import queue",
        "for url in sys.argv[1:]:",
        "    error = queue.send_task('raw', [url]).get(60, propagate=False)",
        "    print(json.dumps([type(error).__name__, error.sent, error.reason, getattr(error, 'body', None)]))",
    ])  # fmt: skip
    urls = [f"{SITE}/cut", f"{SITE}/no", "https://inside.example/"]
    done = subprocess.run([sys.executable, "-c", ask, *urls], capture_output=True, check=True, cwd=tmp_path, env=ENV)
    assert list(map(json.loads, done.stdout.splitlines())) == [
        ["Truncated", True, "truncated", None],
        ["HttpStatus", True, "http_status", "bad signature"],
        ["Refused", False, "private_or_internal_address", None],
    ]

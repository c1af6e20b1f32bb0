"""The runtime's own child process runs the installed entry points, on the fixtures."""

import json
import os
import subprocess
import sys
from base64 import b64decode
from importlib.metadata import entry_points

import pytest

from pinned_providers import verify
from tests.support.helpers import SECRET

pytest.importorskip("cruxible_provider_runtime")

DIGEST = "sha256:" + "0" * 64
PRIVATE = {"url": "https://fixture.invalid/pages/authenticated/light", "credential_ref": "site"}


def run_child(interface, fields, *, secrets=None, coordinates=None, python=sys.executable, entrypoint=None):
    reading, writing = os.pipe()
    os.write(writing, json.dumps(secrets or {}).encode())
    os.close(writing)
    context = {
        "protocol_version": "1.0",
        "run_id": "run-1",
        "interface_id": interface,
        "interface_digest": DIGEST,
        "implementation_digest": DIGEST,
        "entrypoint": entrypoint or entry_points(group="cruxible.providers")[interface].value,
        "coordinates": coordinates or {},
        "input": fields,
        "input_bucket": "any",
        "capture_contract": None,
        "budgets": {"wall_clock_seconds": 30, "output_bytes": 1 << 20},
        "declared_endpoints": ["https://fixture.invalid"],
        "secret_channel": {"kind": "fd", "fd": reading, "refs": [{"ref": ref} for ref in secrets or ()]},
    }
    try:
        done = subprocess.run(
            [python, "-P", "-m", "cruxible_provider_runtime.child"],
            input=json.dumps(context), capture_output=True, text=True, pass_fds=[reading], timeout=60,
        )  # fmt: skip
    finally:
        os.close(reading)
    assert SECRET not in done.stdout + done.stderr
    return json.loads(done.stdout)


def content(result):
    assert result["status"] == "ok" and verify(result["output"]).ok, result
    assert result["trace"]["endpoints_contacted"] == ["https://fixture.invalid"]
    return json.loads(b64decode(result["output"]["content_base64"]))


def test_fetch_with_a_secret():
    output = content(run_child("web.fetch", PRIVATE, secrets={"site": SECRET}))
    assert "access=authenticated" in output["input_bucket"] and output["derived"]["text"].startswith("# ")


def test_search():
    coordinates = {"instance_url": "https://fixture.invalid/searxng"}
    output = content(run_child("search.web", {"query": "tide pools", "limit": 2}, coordinates=coordinates))
    assert [hit["rank"] for hit in output["derived"]["results"]] == [1, 2]


@pytest.mark.parametrize(
    ("interface", "fields", "code", "reason"),
    [
        ("web.fetch", {"url": "https://fixture.invalid/inward"}, "provider_declined", "private_or_internal_address"),
        ("web.fetch", PRIVATE, "unresolved_secret_ref", "unresolved_secret_ref"),
        ("web.fetch", {"url": "https://fixture.invalid/a.pdf"}, "provider_declined", "unclaimed_bucket"),
        ("web.fetch", {**PRIVATE, "logical_source": "My Source"}, "provider_declined", "invalid_input"),
        ("search.web", {"query": "x"}, "provider_declined", "no_backend"),
    ],
)
def test_refusals(interface, fields, code, reason):
    refusal = run_child(interface, fields)["refusal"]
    assert (refusal["code"], refusal["detail"]["reason"]) == (code, reason)


def test_every_refusal_code_is_one_that_the_runtime_knows():
    from cruxible_provider_runtime.errors import RefusalCode

    from pinned_http import Refused

    assert set(Refused._OWN_CODE) <= {code.value for code in RefusalCode}

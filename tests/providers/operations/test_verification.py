import json
import re
from base64 import b64decode, b64encode

import pytest

from pinned_http import ConfigError
from pinned_providers import Session, verify
from pinned_providers.testing import reply
from tests.support.helpers import DATA


@pytest.fixture(scope="module", params=["web.fetch", "search.web"])
def result(request):
    fields = (
        {"query": "tide pools"}
        if request.param == "search.web"
        else {"url": "https://fixture.invalid/pages/public/light"}
    )
    with Session(search={"instance_url": "https://fixture.invalid/searxng"}) as session:
        return session.run(request.param, fields)


def flips(text, step=1):
    data = b64decode(text)
    return (b64encode(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]).decode() for at in range(0, len(data), step))


def test_every_form_verifies(result):
    forms = (
        result,
        result.to_dict(),
        result.to_json(),
        result.to_json().encode("utf-16"),
        json.dumps(result.capture()),
    )
    assert all(verify(form).ok for form in forms)


def test_any_changed_byte_of_the_body_is_caught(result):
    stored = json.loads(result.to_json())
    response = stored["output"]["retrieved"].get("responses", [stored["output"]["retrieved"]])[0]
    for changed in flips(response["body_base64"]):
        response["body_base64"] = changed
        assert any(part.endswith("body_sha256") for part in verify(stored).differences)


def test_any_changed_byte_of_an_envelopes_content_is_caught(result):
    envelope = result.capture()
    for changed in flips(envelope["content_base64"], 3):
        assert "bytes_digest" in verify({**envelope, "content_base64": changed}).differences


def test_changed_derivations_are_named(result):
    stored = json.loads(result.to_json().replace("Periwinkles graze", "Periwinkles grace"))
    named = ("derived.text",) if result.operation == "web.fetch" else ("retrieved.results", "derived.results")
    assert verify(stored).differences == named


@pytest.mark.parametrize(
    ("change", "part"),
    [
        (lambda envelope: envelope["coordinate"].update(status=404), "coordinate.status"),
        (lambda envelope: envelope.update(byte_length=1), "byte_length"),
        (lambda envelope: envelope.update(content_base64="!"), "content_base64"),
        (lambda envelope: envelope.pop("tag"), "tag"),
    ],
)
def test_changed_envelopes_are_named(result, change, part):
    change(envelope := result.capture())
    assert verify(envelope).differences == (part,)


def test_a_change_of_engine_is_reported(result):
    stored = json.loads(result.to_json())
    now, stored["output"]["derived"]["engine"] = stored["output"]["derived"]["engine"], "older 0.1"
    stored["output"]["derived"] |= {"text": "read another way", "results": []}
    assert verify(stored).ok and verify(stored).engine_changed == ("older 0.1", now)
    stored["output"]["retrieved"].get("responses", [stored["output"]["retrieved"]])[0]["byte_count"] += 1
    assert not verify(stored).ok


@pytest.mark.parametrize(("hours", "spelled"), [(2160, b"2160,"), (2160.0, b"2160,"), (9999.5, b'"9999.5"')])
def test_a_capture_is_canonical_as_cruxible_has_it(session, net, hours, spelled):
    net.serve(
        "https://s.example/search", reply(json={"results": [{"url": "https://a.example/", "title": "cafe\u0301"}]})
    )
    result = session(search={"instance_url": "https://s.example"}).run(
        "search.web", {"query": "q", "max_age_hours": hours}
    )
    capture = result.capture()
    content = b64decode(capture["content_base64"])
    assert b'"max_age_hours":' + spelled in content and "caf\xe9".encode() in content and verify(capture).ok
    assert re.fullmatch(r"[\d-]+T[\d:]+(\.\d{6})?Z", capture["observed_at"])
    assert {"instance", "results", "body_base64"} <= set(result.output["retrieved"])
    assert (result.output["derived"]["kind"], result.output["derived"]["truncated_to"]) == (
        "recency_filtered_ranking",
        10,
    )


@pytest.mark.parametrize("name", ["result", "envelope"])
def test_what_format_1_stored_still_verifies(name):
    assert verify((DATA / f"{name}-format-1.json").read_bytes()).ok


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", '{"format": 2, "operation": "x"}', '{"format": 1, "operation": "get"}']
)
def test_what_cannot_be_verified(text):
    with pytest.raises(ConfigError):
        verify(text)

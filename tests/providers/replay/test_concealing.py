"""A recording can be committed: with no setting it holds no key or password, and it still replays."""

import gzip
import json
from urllib.parse import quote

import pytest

from pinned_providers.replay import RecordingNetwork, ReplayMiss, ReplayNetwork
from pinned_providers.testing import reply
from tests.support.helpers import redirect, typed

A = "https://a.example/"
KEY, OTHER = "Zk93mQx7Lp20Vb8s/Yt+", "An0therKey4455667788"
XML = {"Content-Type": "text/xml"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.json"


@pytest.fixture
def record(session, net, path):
    """Runs the work on a recorder. Gives what it returned, and a session that replays."""

    def run(work, **options):
        with RecordingNetwork(path, net, **options) as recorder:
            outcome = work(session(network=recorder))
        return outcome, session(network=ReplayNetwork(path))

    return run


def echo(sent):
    text = f"{sent.url} {sent.body.decode()}"
    return reply(gzip.compress(text.encode()), headers={"Content-Encoding": "gzip", "Link": f"<{sent.url}>"})


NAMED_AS_SECRETS = {
    **{f"?{name}": lambda key, name=name: {"params": {name: key, "page": 1}}
       for name in ("api_key", "apiKey", "key", "access_token", "X-Amz-Signature", "sig", "client_secret")},
    "a form": lambda key: {"data": {"user": "ann", "password": key}},
    "a nested form": lambda key: {"data": {"user[password]": key}},
    "a form as text": lambda key: {"data": f"user=ann&pwd={quote(key)}"},
    "JSON": lambda key: {"json": {"login": {"user": "ann", "password": key}}},
    "multipart": lambda key: {"data": {"passphrase": key}, "files": {"f": b"x"}},
    "a streamed form": lambda key: {"data": iter([b"pass", b"word=", quote(key).encode()])},
}  # fmt: skip
NAMED_OTHERWISE = {
    "?appid": lambda key: {"params": {"appid": key}},
    "a form in German": lambda key: {"data": {"kennwort": key}},
    "a list in JSON": lambda key: {"json": {"q": "tides", "args": [{"page": 1}, key]}},
    "GraphQL": lambda key: {"json": {"query": f'mutation {{ login(password: "{key}") }}'.replace('"', "'")}},
    "a table's key": lambda key: {"json": {key: True}},
    "a file": lambda key: {"files": {"f": key.encode()}},
    "XML": lambda key: {"data": f"<login>{key}</login>", "headers": XML},
}


@pytest.mark.parametrize("way", NAMED_AS_SECRETS)
def test_a_value_named_as_a_secret_is_not_stored_and_any_other_replays(record, net, path, way):
    net.serve(A, echo)
    _, replay = record(lambda web: web.post(A, **NAMED_AS_SECRETS[way](KEY)))
    assert "Zk93" not in path.read_text()
    assert [replay.post(A, **NAMED_AS_SECRETS[way](key)).status_code for key in (KEY, OTHER)] == [200, 200]


@pytest.mark.parametrize("way", NAMED_OTHERWISE)
def test_any_other_value_is_not_stored_and_only_that_one_replays(record, net, path, way):
    net.serve(A, echo)
    first, replay = record(lambda web: web.post(A, **NAMED_OTHERWISE[way](KEY)))
    assert "Zk93" not in path.read_text()
    again = replay.post(A, **NAMED_OTHERWISE[way](KEY))
    assert (again.content, again.headers["link"]) == (first.content, first.headers["link"])
    with pytest.raises(ReplayMiss):
        replay.post(A, **NAMED_OTHERWISE[way](OTHER))


@pytest.mark.parametrize("target", [f"services/T1/{OTHER}", f"bot77:{OTHER}/send", f"?{OTHER}"])
def test_a_key_that_is_part_of_the_url_is_not_stored_even_if_a_redirect_repeats_it(record, net, path, target):
    net.serve(A + "*", lambda sent: reply("ok") if "/v2/" in sent.url else redirect(f"/v2/{target}"))
    _, replay = record(lambda web: web.get(A + target))
    assert OTHER not in path.read_text() and replay.get(A + target).url == f"{A}v2/{target}"


@pytest.mark.parametrize("password", ["x1", "hunter2", "secret", "password", "value", 'pä ss&="', 4711])
@pytest.mark.parametrize("kind", ["data", "json"])
def test_short_and_odd_passwords(record, net, path, kind, password):
    net.serve(A, reply("welcome", headers={"Set-Cookie": "sid=1"}))
    login = {kind: {"user": "annabel", "password": password}}
    _, replay = record(lambda web: web.post(A, **login))
    body = "".join(json.loads(path.read_text())["exchanges"][0]["request"]["body"])
    assert body.rstrip('"}').endswith("__") and "annabel" not in body and replay.post(A, **login).text == "welcome"


def test_requests_with_a_secret_are_still_told_apart(record, net):
    calls = [
        {"params": {"api_key": KEY}}, {"params": {"api_key": KEY, "city": "Paris"}},
        {"params": {"api_key": KEY, "city": "Lyons"}}, {"json": {"password": KEY}},
        {"json": {"password": KEY, "user": "annabel"}}, {"json": {"amount": 12000}}, {"json": {"amount": 13000}},
    ]  # fmt: skip
    net.serve(A, lambda _: reply(str(len(net.requests))))
    first, replay = record(lambda web: [web.post(A, **call).text for call in calls])
    assert [replay.post(A, **call).text for call in reversed(calls)] == first[::-1]


def test_a_wrong_password_and_then_the_right_one_replay_in_order(record, net):
    net.serve(A, lambda sent: reply(status=200 if "right" in sent.url else 401))

    def work(web):
        return [web.get(A, params={"password": password}).status_code for password in ("wrong", "right")]

    first, replay = record(work)
    assert first == work(replay) == [401, 200]


def test_an_id_that_a_server_gave_stays_in_its_replies(record, net):
    net.serve(A, reply(json={"id": OTHER})).serve(A + "items/*", echo)

    def work(web):
        given = web.get(A).json()["id"]
        return given, web.get(f"{A}items/{given}").text

    first, replay = record(work)
    assert work(replay) == first and first[0] == OTHER


GRANTS = {
    **{name: reply(json={name: OTHER, "user": "annabel"})
       for name in ("access_token", "refresh", "jwt", "sessionId", "api_key", "key", "client_token")},
    "a form": typed("application/x-www-form-urlencoded", f"refresh_token={OTHER}&user=annabel"),
    "Authorization": reply("annabel", headers={"Authorization": f"Bearer {OTHER}"}),
    "X-Subject-Token": reply("annabel", headers={"X-Subject-Token": OTHER}),
    "a fragment": reply("annabel", status=302, headers={"Location": f"/back#access_token={OTHER}&state=1"}),
}  # fmt: skip


@pytest.mark.parametrize("grant", GRANTS)
def test_what_a_login_grants_is_not_stored(record, net, path, grant):
    net.serve(A, GRANTS[grant])
    _, replay = record(lambda web: web.post(A, follow_redirects=False))
    assert OTHER not in path.read_text() and "annabel" in replay.post(A, follow_redirects=False).text


def test_data_that_only_looks_like_a_secret_replays_as_it_was(record, net):
    rows = {"role": "admin", "key": f"photos/{OTHER}.png", "password_policy": "twelve-or-more", "next_token": OTHER}
    net.serve(A, reply(json=rows))
    _, replay = record(lambda web: web.get(A, params={"password": "admin"}))
    assert replay.get(A, params={"password": "admin"}).json() == rows


def test_an_echo_with_its_slashes_escaped_is_not_stored(record, net, path):
    net.serve(A, typed("text/plain", KEY.replace("/", "\\/")))
    first, replay = record(lambda web: web.get(A, params={"appid": KEY}).text)
    assert "Zk93" not in path.read_text() and replay.get(A, params={"appid": KEY}).text == first


@pytest.mark.parametrize(
    "call",
    [
        *(lambda value, name=name: {"headers": {name: value}}
          for name in ("X-Amz-Target", "SOAPAction", "Prefer", "X-GitHub-Api-Version")),
        lambda value: {"params": {"secret_name": value}},
        lambda value: {"json": {"id": {"ListTables": 12345, "GetItem": "12345"}.get(value, 54321)}},
    ],
)  # fmt: skip
def test_what_selects_an_operation_tells_requests_apart(record, net, call):
    net.serve(A, lambda _: reply(str(len(net.requests))))
    _, replay = record(lambda web: [web.post(A, **call(value)) for value in ("ListTables", "GetItem")])
    assert [replay.post(A, **call(value)).text for value in ("GetItem", "ListTables")] == ["2", "1"]
    with pytest.raises(ReplayMiss):
        replay.post(A, **call("DeleteTable"))


def test_harmless_names_and_those_that_the_caller_keeps_are_readable(record, net, path):
    net.serve(A + "*", typed("text/plain", f"row {OTHER}"))
    url = f"{A}2026-01-05-low-tides?q=sea+stars&page=1200&city=Paris&key={OTHER}"
    _, replay = record(lambda web: web.get(url), keep_fields=["city", "key"])
    assert url in path.read_text() and replay.get(url).text == f"row {OTHER}"

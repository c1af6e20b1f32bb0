import io
from base64 import b64encode
from tempfile import NamedTemporaryFile, SpooledTemporaryFile

import pytest
from werkzeug.formparser import parse_form_data

from pinned_http import HttpStatus, Refused
from pinned_providers.replay import RecordingNetwork, ReplayNetwork
from pinned_providers.testing import reply
from tests.support.helpers import raises, redirect, typed

A, B = "https://a.example/", "https://b.example/"


def form_of(sent):
    environment = {"REQUEST_METHOD": "POST", "wsgi.input": io.BytesIO(sent.body)}
    environment |= {"CONTENT_TYPE": sent.headers["content-type"], "CONTENT_LENGTH": sent.headers["content-length"]}
    _, fields, files = parse_form_data(environment, lambda **_: io.BytesIO())
    return fields.to_dict(flat=False), [(name, f.filename, f.mimetype, f.read()) for name, f in files.items(multi=True)]


def test_files_are_a_form_that_a_server_reads_and_a_307_sends_again(session, net, tmp_path):
    (tmp_path / "tides.csv").write_bytes(b"a,b\r\n")
    net.serve(A, redirect("/again", 307)).serve(A + "again", reply())
    with (tmp_path / "tides.csv").open("rb") as file, RecordingNetwork(tmp_path / "run.json", net) as recorder:
        files = [("f", file), ("f", ('é"\r\nX: y.png', b"\0")), ("note", ("n", io.StringIO("é"), "text/x-note"))]
        session(network=recorder).post(A, data={"k": [1, "é"]}, files=files)
        file.seek(0), files[2][1][1].seek(0)
        recorder.save()
        assert session(network=ReplayNetwork(tmp_path / "run.json")).post(A, data={"k": [1, "é"]}, files=files).history
    fields, found = form_of(net.requests[1])
    assert (
        net.requests[0].body == net.requests[1].body
        and fields == {"k": ["1", "é"]}
        and b"\r\nX: y" not in net.requests[1].body
    )
    assert found[::2] == [("f", "tides.csv", "text/csv", b"a,b\r\n"), ("note", "n", "text/x-note", "é".encode())]


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"data": {"f": io.BytesIO(b"x")}}, "files="), ({"data": {"f": [io.BytesIO(b"x")]}}, "files="),
        ({"data": {"a": {"b": 1}}}, "json="), ({"params": {"a": object()}}, "object"), ({"files": {"f": 1}}, "files="),
        ({"files": {"f": ("n", b"", "a\r\nb: c")}}, "Content-Type"), ({"files": {"f": b""}, "json": 1}, "files="),
        ({"auth": ("a:b", "c")}, "colon"), ({"auth": "ab"}, "auth"),
    ],
)  # fmt: skip
def test_what_would_be_sent_wrongly_is_refused(session, net, options, says):
    with pytest.raises(Refused, match=says):
        session().post(A, **options)
    assert not net.lookups


@pytest.mark.parametrize("kind", [SpooledTemporaryFile, NamedTemporaryFile])
def test_any_file_that_can_seek_has_a_length(session, net, kind):
    with kind() as file:
        file.write(b"skip body"), file.seek(5)
        session(network=net.serve(A, reply())).put(A, data=file)
    assert (net.requests[0].headers["content-length"], net.requests[0].body) == ("4", b"body")


def test_the_verbs_and_auth(session, net):
    web = session(network=net.serve(A, typed("text/plain", "")).serve(A + "away", redirect(B)))
    for verb in ("put", "patch", "delete", "head"):
        getattr(web, verb)(A, auth=("me", "pé:x"))
    assert [sent.method for sent in net.requests] == ["PUT", "PATCH", "DELETE", "HEAD"]
    assert net.requests[0].headers["authorization"] == "Basic " + b64encode("me:pé:x".encode()).decode()
    with raises("cross_origin_credentialed_redirect"):
        web.get(A + "away", auth=("me", "x"))


@pytest.mark.parametrize(("idempotent", "status"), [(True, 200), (False, 503)])
def test_only_an_idempotent_post_is_repeated(session, net, idempotent, status):
    answers = iter([reply(status=503, headers={"Retry-After": "0"}), reply()])
    web = session(network=net.serve(A, lambda _: next(answers)), retries=1)
    assert web.post(A, data=io.BytesIO(b"event"), idempotent=idempotent).status_code == status
    assert {sent.body for sent in net.requests} == {b"event"}


@pytest.mark.parametrize(("value", "seconds"), [("120", 120), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("soon", None)])
def test_a_status_error_has_the_headers(session, net, tmp_path, value, seconds):
    web = session(network=net.serve(A, reply(status=429, headers={"Retry-After": value})))
    for call in (lambda: web.get(A).raise_for_status(), lambda: web.read(A), lambda: web.download(A, tmp_path / "f")):
        with pytest.raises(HttpStatus) as caught:
            call()
        assert (caught.value.headers["Retry-After"], caught.value.retry_after) == (value, seconds)


def test_a_download_has_its_headers(session, net, tmp_path):
    assert (
        session(network=net.serve(A, reply(headers={"ETag": "v1"}))).download(A, tmp_path / "f").headers["etag"] == "v1"
    )


def test_what_describes_a_body_goes_with_it(session, net):
    net.serve(A, redirect(B, 301)).serve(B, reply())
    session().post(A, data=b"x", headers={"Digest": "sha-256=x", "Repr-Digest": "x", "Content-Digest": "x"})
    assert not any("digest" in name for name in net.requests[1].headers)


@pytest.mark.parametrize(("domain", "sent"), [("b.example", None), ("sub.a.example", None), (".A.example", "a=1")])
def test_a_cookie_for_a_foreign_domain_is_ignored(session, net, domain, sent):
    session(network=net.serve(A, redirect("/next", set_cookie=f"a=1; Domain={domain}"))).get(A)
    assert net.requests[1].headers.get("cookie") == sent

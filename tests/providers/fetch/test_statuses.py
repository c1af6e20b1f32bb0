"""What `HttpStatus` says of a reply."""

import gzip
import io
import pickle

import pytest

from pinned_http import HttpStatus
from pinned_providers.testing import CLOSE, reply
from tests.support.helpers import SECRET, raises, typed

A = "https://a.example/"


def streamed(web, url):
    with web.stream("GET", url) as response:
        response.raise_for_status()


def in_a_batch(web, url):
    raise next(iter(web.read_many([url], ignore_robots=True))).error


WAYS = {
    "get": lambda web, url: web.get(url).raise_for_status(),
    "a pickled response": lambda web, url: pickle.loads(pickle.dumps(web.get(url))).raise_for_status(),
    "stream": streamed,
    "download": lambda web, url: web.download(url, io.BytesIO()),
    "read": lambda web, url: web.read(url),
    "read_many": in_a_batch,
}


def error_of(web, way):
    with pytest.raises(HttpStatus) as caught:
        WAYS[way](web, A)
    return caught.value


@pytest.mark.parametrize("way", WAYS)
def test_it_has_the_start_of_the_body_scrubbed(session, net, way):
    said = f'{{"error": "clé {SECRET} is revoked"}}'
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    net.serve(A, reply(gzip.compress(said.encode()), status=403, headers=headers))
    error = error_of(session(conceal=[SECRET]), way)
    assert error.body == '{"error": "clé [redacted] is revoked"}' and "revoked" not in error.message


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("before", [975, 985, 999])
def test_the_cut_leaves_no_part_of_a_secret(session, net, way, before):
    net.serve(A, typed("text/plain; charset=utf-8", "é" * before + SECRET + "é" * 9000, status=500))
    body = error_of(session(conceal=[SECRET]), way).body
    assert before <= len(body) <= 1000 and "[redacted]".startswith(body.replace("é", ""))


def test_a_stream_still_gives_all_of_an_error_page_and_then_its_fault(session, net):
    whole = reply(b"x" * 9000, status=500)
    net.serve(A, whole[:100], whole[100:5000], whole[5000:]).serve(A + "cut", reply(b"whole", status=500)[:-1], CLOSE)
    web = session()
    with web.stream("GET", A) as response:
        assert response.read() == b"x" * 9000
    with web.stream("GET", A + "cut") as response:
        assert (response.status_code, response.read(4)) == (500, b"whol")
        with raises("truncated"):
            response.read()


@pytest.mark.parametrize(
    ("status", "passes"),
    [*((status, True) for status in (408, 429, 500, 502, 503, 504, 507, 520, 522, 524, 529, 530)),
     *((status, False) for status in (400, 404, 410, 501, 505))],
)  # fmt: skip
def test_an_outage_is_retryable_and_is_retried(session, net, status, passes):
    net.serve(A, reply(status=status, headers={"Retry-After": "0"}))
    error = error_of(session(retries=1), "get")
    assert (error.retryable, len(net.requests)) == (passes, 1 + passes) and str(status) in error.public_message

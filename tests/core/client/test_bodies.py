"""Nothing that goes wrong with the caller's own body passes for the socket's doing, or for its end."""

import pytest

from pinned_http import ConnectError, Timeout, TlsError, Truncated
from pinned_providers.testing import reply
from tests.support.helpers import raises

A = "https://a.example/"


@pytest.mark.parametrize("kind", [ConnectError, TlsError, Timeout, Truncated, ValueError])
def test_an_error_from_the_body_is_the_callers(client, net, kind):
    def body():
        yield b"the first half"
        raise error

    error, http = kind("the source failed"), client(network=net.serve(A, reply()), retries=2)
    http.request("GET", A)
    with pytest.raises(kind) as caught:
        http.request("PUT", A, body=body())
    assert caught.value is error and not getattr(error, "uploading", False)
    assert len(net.requests) == 1 and [each.closed for each in net.connections] == [True]


class NothingYet:
    def __init__(self):
        self.pieces = [b"the first half", None, b"the second half", b""]

    def read(self, size):
        return self.pieces.pop(0)


@pytest.mark.parametrize("make", [NothingYet, lambda: iter(NothingYet().pieces)])
def test_none_is_not_the_end(client, net, make):
    with raises("invalid_body"):
        client(network=net.serve(A, reply())).request("POST", A, body=make())
    assert not net.requests

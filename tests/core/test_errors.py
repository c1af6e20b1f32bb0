"""What an error tells a stranger, and what is left of it after a task queue."""

import copy
import json
import pickle
import re

import pytest

import pinned_http
from pinned_http import ConnectError, Error, Policy
from pinned_http.public_messages import BY_REASON
from pinned_providers.testing import CLOSE, RESET, Delay, reply
from tests.support.helpers import ROOT, redirect

A = "https://a.example/"
FAULTS = {
    "timeout": ([Delay(5)], {"timeout": 0.05}),
    "cut": ([reply("whole")[:-1], CLOSE], {}),
    "reset": ([reply("whole")[:-1], RESET], {}),
    "too large": ([reply(bytes(2000))], {"max_bytes": 10}),
    "busy": ([reply("later", status=503, headers={"Retry-After": "7"})], {}),
    "not HTTP": ([b"nonsense\r\n\r\n"], {}),
    "a redirect inside": ([redirect("http://10.20.0.7/", 303)], {}),
    "not allowed": ([], {"policy": Policy(["b.example"])}),
}


def error_of(web, url=A, **options):
    with pytest.raises(Error) as caught:
        web.post(url, data=b"charge=1", **options).raise_for_status()
    return caught.value


def facts_of(error):
    names = "sent reason retryable cut message problem detail public_message status_code retry_after body uploading"
    return [type(error), str(error), repr(error), *(getattr(error, name, None) for name in names.split())]


@pytest.mark.parametrize(
    "carry",
    [lambda it: type(it)(*json.loads(json.dumps(it.args))), lambda it: pickle.loads(pickle.dumps(it)), copy.copy],
    ids=["args", "pickle", "copy"],
)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_rebuilt_error_says_what_the_first_one_said(session, net, fault, carry):
    steps, options = FAULTS[fault]
    error = error_of(session(network=net.serve(A, *steps)), **options)
    assert error.sent is bool(steps) and str(error) == error.message == error.args[0]
    assert facts_of(carry(carry(error))) == facts_of(error)
    assert carry(error).cut is error.cut


@pytest.mark.parametrize("library", ["httpx", "requests"])
def test_so_does_an_adapters_error_as_either_class(net, library):
    theirs, ours = pytest.importorskip(library), pytest.importorskip(f"pinned_providers.integrations.{library}")
    net.serve(A, reply("whole")[:-1], CLOSE)
    http = ours.PinnedClient(network=net) if library == "httpx" else ours.protect(theirs.Session(), network=net)
    with http, pytest.raises(Error) as caught:
        http.post(A)
    for kind in (type(caught.value), pinned_http.Truncated):
        rebuilt = kind(*json.loads(json.dumps(caught.value.args)))
        assert (rebuilt.sent, rebuilt.reason, str(rebuilt)) == (True, "truncated", str(caught.value))


def test_a_stranger_cannot_tell_an_internal_name_from_one_that_does_not_exist(session, net):
    net.dns("wiki.example", "10.20.0.7").dns("ours.example", "93.184.215.99").serve(
        A, redirect("https://wiki.example/")
    )
    web = session(policy=Policy(deny_networks=["93.184.215.99/32"]))
    urls = ["https://wiki.example/", "https://ours.example/", "https://absent.example/", "https://db.internal/"]
    errors = [error_of(web, url) for url in urls]
    assert len({error.public_message for error in errors}) == 1 and "10.20.0.7" in errors[0].message


def test_nor_learn_of_the_proxy(session, net):
    net.serve(A, reply()).dns("proxy.corp.example", "10.0.0.3").fail("10.0.0.3", ConnectError("refused"))
    error = error_of(session(proxy="http://proxy.corp.example:3128"))
    assert "proxy.corp.example" in error.message and error.public_message.endswith("a problem on our side.")


KINDS = [
    kind
    for name in pinned_http.__all__
    if isinstance(kind := getattr(pinned_http, name), type) and issubclass(kind, Error)
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("reason", [None, "of a later release"])
def test_nothing_of_the_message_or_the_detail_gets_into_the_public_one(kind, reason):
    error = kind("hush", reason=reason, address="hush").at("https://hush").advise("hush")
    assert re.fullmatch(r"[A-Z][^=]+\.", error.public_message) and "hush" not in error.public_message


def test_each_reason_with_a_sentence_is_one_that_is_raised():
    files = [path for folder in ("pinned_http", "providers") for path in (ROOT / folder).rglob("*.py")]
    source = "".join(path.read_text("utf-8") for path in files if path.name != "public_messages.py")
    assert [reason for reason in BY_REASON if f'"{reason}"' not in source] == []

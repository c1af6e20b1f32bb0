"""h11 is the judge of the requests that we write."""

from dataclasses import replace

import h11
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pinned_http import URL, Refused, run_inline
from pinned_http.http1.request import Request

URL_OF_A_PAGE = URL.parse("https://a.example/x")
AWKWARD = st.text("aZ-: \t\r\n\0\x7f\x85é€/?", max_size=5)
PLAIN = st.text("aZ-", min_size=1, max_size=5)


def written(request):
    if request.content is not None:
        return request.head + request.content
    pieces = iter(lambda: run_inline(request.next_piece()), None)
    return request.head + b"".join(map(request.framed, [*pieces, None]))


@given(
    method=PLAIN | AWKWARD,
    path=PLAIN | AWKWARD,
    host=PLAIN | AWKWARD,
    headers=st.lists(st.tuples(PLAIN | AWKWARD, PLAIN | AWKWARD), max_size=2),
    pieces=st.lists(st.binary(max_size=20), max_size=3),
    form=st.sampled_from(["whole", "chunks", "of a known length"]),
)
def test_h11_reads_one_request_and_would_write_the_same(method, path, host, headers, pieces, form):
    url, content = replace(URL_OF_A_PAGE, host=host, path=f"/{path}"), b"".join(pieces)
    body, length = content if form == "whole" else iter(pieces), len(content) if form == "of a known length" else None
    try:
        data = written(Request(method, url, headers, body, length))
    except Refused:
        return
    server, client = h11.Connection(h11.SERVER), h11.Connection(h11.CLIENT)
    server.receive_data(data)
    events = [server.next_event()]
    while type(events[-1]) is not h11.EndOfMessage:
        events.append(server.next_event())
    assert server.trailing_data[0] == b"" and b"".join(map(client.send, events)) == data
    assert events[0].target.decode() == url.target and b"".join(each.data for each in events[1:-1]) == content
    fields = [(name.decode(), value.decode("latin-1")) for name, value in events[0].headers.raw_items()]
    assert fields[0] == ("Host", url.authority) and fields[4:][: len(headers)] == [
        (n, v.strip(" \t")) for n, v in headers
    ]


@pytest.mark.parametrize("part", ["host", "path", "query"])
@pytest.mark.parametrize("text", ["a b", "a\r\nX: y", "a\n", "a\0", "é"])
def test_a_url_that_was_put_together_by_hand_adds_no_line(part, text):
    with pytest.raises(Refused, match="make URLs with"):
        Request("GET", replace(URL_OF_A_PAGE, **{part: text}), None, None, None)

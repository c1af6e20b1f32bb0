import io

import pytest

from pinned_http import ConfigError
from pinned_providers.batch.lists import urls_in

A = "https://a.example/"
LIST = "https://a.example/é,x\nb.example:8443/y\n"


@pytest.mark.parametrize(
    "text",
    [
        LIST,
        "\ufeff" + LIST.replace("\n", "\r\n"),
        LIST.replace("\n", "\r").rstrip(),
        "# mine\n\n" + LIST.replace("\n", " \t\u00a0\n \n  "),
        'URL\n"https://a.example/é,x"\nb.example:8443/y',
        "My links\nexported today\n\n" + LIST,
        LIST.replace("\n", "  # a note, with http://c.example\n"),
        LIST.replace("\n", "\tTide pools\n"),
        LIST.replace("\n", ";;\n") + ";;\n",
        'Reading list,,\n,,\nid,Page URL,title\n1,"https://a.example/é,x","Tides, again"\n2,b.example:8443/y,\n',
        f"```text\n{LIST}```\n",
        'title,url,note\n"Two\nlines","https://a.example/é,x","and\nc.example\n"\n5" disk,b.example:8443/y,\n',
        "title;url\nhttp://c.example;https://a.example/é,x\nB;b.example:8443/y\n",
        '1,"https://a.example/é,x"\n"b.example:8443/y","Tide pools"\n',
    ],
)
def test_lists_as_people_save_them(text):
    assert list(urls_in(io.BytesIO(text.encode()), "list")) == ["https://a.example/é,x", "https://b.example:8443/y"]


def test_a_quote_that_would_swallow_the_list_is_named():
    with pytest.raises(ConfigError, match="line 2, opens a quote"):
        list(urls_in(io.BytesIO(b'url,title\na.example,"Tides\nb.example,Pools\n'), "list"))


@pytest.mark.parametrize("cell", ["x" * 140_000, '"' + "a line\n" * 20_000 + '"'], ids=["one line", "many lines"])
def test_a_row_too_long_to_read_is_named(cell):
    with pytest.raises(ConfigError, match="line 2, starts a row of over 100,000 characters"):
        list(urls_in(io.BytesIO(f"url,text\na.example,{cell}\nb.example,Pools\n".encode()), "list"))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_list_in_another_encoding_is_named(encoding):
    with pytest.raises(ConfigError, match="line 1, is not UTF-8"):
        list(urls_in(io.BytesIO(LIST.encode(encoding)), "list"))


@pytest.mark.parametrize(
    "line",
    ["https://a.example/x Tide pools", "https://a.example/x,Tide pools", "https://a.example/;https://b.example/"],
)
def test_a_line_that_can_be_read_two_ways_is_named(line):
    with pytest.raises(ConfigError, match=r"line 2, has more than a URL.*head the columns"):
        list(urls_in(io.BytesIO(f"{A}\n{line}".encode()), "list"))

import csv
import io

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pinned_http import ConfigError
from pinned_providers.batch.lists.url_list import urls_in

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


X, Y = "https://a.example/x", "https://a.example/y"


def read(text):
    return list(urls_in(io.BytesIO(text.format(X=X, Y=Y).encode()), "list"))


@pytest.mark.parametrize(
    "text",
    [
        'url,notes\n{X},"hello\n#tag"\n{Y},"x"\n',
        'title,url\n"#1 tip, really",{X}\nTwo,{Y}\n',
        "#1 tip,{X}\nTwo,{Y}\n",
        "#1\t{X}\n#2\t{Y}\n",
        "#,URL\n#1,{X}\n#2,{Y}\n",
        "# url,title\n{X},One\n# a note\n#https://a.example/old,Old\n{Y},Two\n",
        '1,"{X}","a\n\nhttps://c.example/\n#b"\n2,{Y},c\n',
        "Image URL,URL\nhttps://c.example/i,{X}\nhttps://c.example/j,{Y}\n",
        "Image URL,Page\nhttps://c.example/i.png,{X}\nhttps://c.example/j.jpg?w=2,{Y}\n",
        "Domain,Link\na.example,{X}\na.example,{Y}\n",
        "Site,Page\na.example,{X}\na.example,{Y}\n",
        "URL,Link\n/x,{X}\n/y,{Y}\n",
        "Address,Homepage\n1 Shore Road,{X}\n2 Shore Road,{Y}\n",
        "Address,Canonical Link Element 1\n{X},https://c.example/\n{Y},https://c.example/\n",
        "Adresse,Titel\n{X},Gezeiten\n{Y},Becken\n",
        "Kontakt;Datei;Seite\nme@c.example;x.pdf;{X}\nyou@c.example;y.pdf;{Y}\n",
        "sep=;\nSource:;https://c.example/\n\nurl;title\n{X};One, two\nurl;title\n;No page yet\n{Y};Three\n",
        "# Pages, by link\n{X}\n# see also, https://c.example/\n{Y}\n",
        "url,title\n{X},Tides, again\n{Y}\n",
        "| Title | Link |\n|---|:---:|\n| One | <{X}> |\n| #2 | [two]({Y}) |\n",
        "Name,URL\nOne,{X}\n{Y}\n",
        'Name;Link\nOne;"=HYPERLINK(""{X}"";""One"")"\nTwo;{Y}\n',
        "To read:\n- {X}\n2. [Pools, again]({Y})\n",
        "url,note\n" + ",later\n" * 600 + "{X},a\n{Y},b\n",
    ],
)
def test_every_row_is_read_from_the_column_of_pages(text):
    assert read(text) == [X, Y]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("Source URL,Target URL\n{X},{Y}\n", "columns 'Source URL' and 'Target URL'"),
        ("URL,Link\n{X},{Y}\n", "columns 'URL' and 'Link'"),
        ("{X}\t{Y}\n", "columns 1 and 2"),
        ("{X},Tides\n{Y},Pools\n", "line 1, has more than a URL"),
        ("title,url\nOne,{X}\nTides, again,{Y}\n", "line 3, does not fit"),
        ("url,title\n{X},1,2,Tides\n", "line 2, does not fit"),
        ('title,url\nBoth,"{X}\n{Y}"\n', "line 2, does not fit"),
        ("Name,URL,Note\nOne,{X},\nTwo {Y}\n", "line 3, does not fit"),
        ("Name,URL,Note\nOne,{X},\nTwo,,{Y}\n", "line 3, does not fit"),
        ("Name,URL,Note\nOne,{X},\n{Y},x\n", "line 3, does not fit"),
        ('[\n  "{X}",\n  "{Y}"\n]', "is JSON"),
        ("{X}\nSee {Y}\n", "line 2, has more than a URL"),
    ],
)
def test_a_table_that_can_be_read_two_ways_is_named(text, says):
    with pytest.raises(ConfigError, match=says):
        read(text)


@pytest.mark.parametrize("end", ["?ids=1,2", "/Paris,_Texas", "/@51.5,-0.1,12z", ";jsessionid=1", "?a=1;b=2"])
def test_urls_that_all_hold_a_separator_are_no_table(end):
    assert read(f"{X}{end}\n{Y}{end}\n") == [X + end, Y + end]


@given(
    st.lists(st.tuples(*[st.text(" #\"',;|\t\nab.:é", max_size=8)] * 2, st.text("ab,;|#", max_size=4)), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.permutations(range(3)),
)
@example([("", "\t", "")], ",", csv.QUOTE_MINIMAL, [2, 1, 0])
@example([("", ";", ""), ("", "", "")], ",", csv.QUOTE_ALL, [2, 0, 1])
def test_whatever_a_spreadsheet_writes_is_read(rows, separator, quoting, order):
    table = [("Title", "Notes", "URL"), *((title, note, X + end) for title, note, end in rows)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([row[at] for at in order] for row in table)
    assert read(text.getvalue()) == [row[2] for row in table[1:]]

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.strategies import v4_spellings, v4s, v6_spellings, v6s
from pinned_http import URL, Refused

_ATOMS = [
    *"/\\@:.[]%#?\t\n \0-_'^|aZ019ßé。．０K\u00ad\u200d\u05d0\u0661\udc80",
    *"// .. %2e %2F %40 %00 %25 %c3%a9 xn-- xn--9ca 0x 127 ::1 :80 :65536 localhost a.example http: https:".split(),
]
_soup = st.lists(st.sampled_from(_ATOMS) | st.characters(), max_size=12).map("".join)
_hosts = st.one_of(
    _soup, st.text("abc-.é0ß", max_size=8), v4s.flatmap(v4_spellings), v6s.flatmap(v6_spellings).map("[{}]".format)
)
texts = st.builds(
    "{}{}{}".format, st.sampled_from(["http://", "https://", "HTTP:", " https:\\\\", "//", ""]), _hosts,
    st.sampled_from(["", "/"]) | _soup | _soup.map("/{}".format),
)  # fmt: skip
bases = st.sampled_from([None, "https://u:p@b.example:8443/x/y?q#f"])


def parsed(text, base):
    try:
        return URL.parse(text, base)
    except Refused as error:
        assert error.reason in ("invalid_url", "unsupported_scheme")
        return None


@given(texts | st.text(), bases)
def test_any_text_gives_a_url_that_parses_to_itself_or_a_typed_error(text, base):
    if url := parsed(text, base):
        assert URL.parse(str(url)) == url and URL.parse(url.href).href == url.href
        assert url.href.isascii() and url.href.isprintable() and " " not in url.href


@given(texts, bases)
def test_no_url_is_given_another_host_than_ada_gives_it(text, base):
    ada_url = pytest.importorskip("ada_url")
    if url := parsed(text, base):
        whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        theirs = ada_url.URL(whole, base)
        assert (theirs.protocol, theirs.host) == (f"{url.scheme}:", url.authority)

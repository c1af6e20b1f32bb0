import json
from base64 import b64encode
from urllib.parse import quote, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pinned_http import HttpStatus
from pinned_providers.fetch.config import load_config
from pinned_providers.replay import RecordingNetwork, ReplayNetwork
from pinned_providers.rules.secrets import Secrets
from pinned_providers.testing import reply
from tests.support.helpers import SECRET, raises, redirect, typed

API, KEY = "https://api.example.com/", "sk-live-abcdef123456"
CREDENTIALS = {"api.example.com": {"X-Key": KEY}}


@pytest.mark.parametrize("guess", ['key": "s', 'key": "x', 'key": "sk-live-a', '3456"}', "live-abc", KEY[:-1]])
def test_a_urls_password_neither_splits_a_secret_nor_tells_if_it_guessed_right(session, net, guess):
    web = session(credentials=CREDENTIALS, network=net.serve(API + "whoami", reply(json={"key": KEY})))
    url = f"https://x:{quote(guess, safe='')}@api.example.com/whoami"
    assert web.run("get", {"url": url}).output["body"] == web.read(url).markdown == '{"key": "[redacted]"}'


@pytest.mark.parametrize("password", ["api.example.com", "https", "example", "https://api.example.com"])
def test_a_urls_password_blanks_no_origin(session, net, tmp_path, password):
    net.serve(API, reply("<p>hello")).serve(API + "in", redirect("http://10.0.0.1/"))
    start = f"https://x:{quote(password, safe='')}@api.example.com/"
    with RecordingNetwork(tmp_path / "run.json", net) as recorder:
        web = session(network=recorder, audit_file=tmp_path / "audit")
        assert web.read(start).url == API
        refusal = web.run("get", {"url": start + "in"}).refusal
    lines = [json.loads(line) for line in (tmp_path / "audit").read_text().splitlines()]
    assert {line["origin"] for line in lines} == {API[:-1]} and API[:-1] in refusal["message"]
    assert session(network=ReplayNetwork(tmp_path / "run.json")).get(start).status_code == 200


@pytest.mark.parametrize("unit", ["!", "a", "ab ", "%2f", "\\", "=a"])
def test_a_huge_password_is_matched_like_any(session, net, unit):
    password = unit * (12_000 // len(unit)) * (5 if unit == "!" else 1)
    net.serve(API, typed("text/plain", f"<{password}>" + unit * 50_000))
    markdown = session().read(f"https://x:{quote(password, safe='!')}@api.example.com/").markdown
    assert markdown.removeprefix("```\n").startswith(("<[redacted]", "<\\"))  # what reads as a tag is fenced


def test_a_header_that_stays_with_its_origin_need_not_be_a_secret(session, net):
    said = "close the door at https://api.example.com, 00-0af7651916cd43dd-01"
    net.serve(API, typed("text/plain", said)).serve(API + "away", redirect("https://b.example/"))
    headers = {"Connection": "close", "Origin": API[:-1], "Referer": API, "traceparent": "00-0af7651916cd43dd-01"}
    for web, own in ((session(headers=headers), None), (session(), headers)):
        page = web.read(API, headers=own)
        assert (page.markdown, page.url) == (said, API)
        with raises("cross_origin_credentialed_redirect"):
            web.get(API + "away", headers=own)


def test_secrets_that_overlap_are_both_taken_out():
    assert Secrets(["abcdefgh1234", "1234ijklmnop"]).text("<abcdefgh1234ijklmnop>") == "<[redacted]>"


SPELLINGS = [
    lambda char: char, lambda char: quote(char, safe=""), lambda char: quote(char, safe="").lower(),
    lambda char: quote(quote(char, safe="")), lambda char: f"\\u{ord(char):04X}", lambda char: f"\\{char}",
    lambda char: f"&#{ord(char)};", lambda char: f"&#x{ord(char):x};",
]  # fmt: skip


@given(st.text('ghXY/+_ "!', min_size=6, max_size=12), st.randoms(), st.integers(1, 9))
def test_any_mix_of_spellings_is_found_however_a_stream_is_split(middle, random, size):
    secret = f"k{middle}z"
    echo = "".join(char if char in "kzghXY" else random.choice(SPELLINGS)(char) for char in secret)
    secrets, text, held, out = Secrets([secret]), f"50% <{echo}> \\& <{echo}>", "", ""
    assert secrets.text(text) == "50% <[redacted]> \\& <[redacted]>"
    for at in range(0, len(text), size):
        settled, held = secrets.split_settled(held + text[at : at + size])
        out += secrets.text(settled)
    assert out + secrets.text(held) == secrets.text(text)


@pytest.mark.parametrize("before", ["", "a", "ab", "user:"])
def test_a_secret_inside_other_base64_is_found(before):
    assert Secrets([KEY]).finds(b64encode(f"{before}{KEY} and more".encode()).decode())


def test_many_secrets_are_found_through_the_index():
    values = [f"eyJhbGciOi.{number:012x}q" for number in range(0, 500_000, 997)]
    for shift in range(4):
        assert Secrets(values).text(f"{' ' * shift}x{values[77].upper()}x").strip() == "x[redacted]x"


def test_all_of_a_page_is_scrubbed_and_its_offsets_still_hold(session, net):
    html = f'<script type=application/ld+json>{{"{KEY}": "{KEY}"}}</script><meta name=description content={KEY}>'
    net.serve(API, reply(f"{html}<p>{KEY}<h2 id={KEY}>Second {KEY}</h2>", headers={"ETag": KEY}))
    page = session(credentials=CREDENTIALS).read(API)
    assert KEY not in json.dumps(page.to_dict()) and page.markdown[page.outline[0].offset :] == "## Second [redacted]"


def test_an_error_status_shows_no_secret(session, net):
    net.serve(API, redirect(f"https://{KEY}.example/")).serve(
        f"https://{KEY}.example/", reply(status=500, headers={"X": KEY})
    )
    web = session(credentials=CREDENTIALS)
    with pytest.raises(HttpStatus) as caught:
        web.get(API).raise_for_status()
    assert KEY not in str(caught.value.to_dict())
    with pytest.raises(HttpStatus) as caught:
        web.read(API)
    assert caught.value.headers["x"] == "[redacted]"


@pytest.mark.parametrize("flavour", ["asyncio"])
def test_a_recorders_asyncio_twin_is_told_the_secrets(session, net, tmp_path):
    with RecordingNetwork(tmp_path / "run.json", net.serve(API, reply())) as recorder:
        session(network=recorder.as_async(), secrets={"key": SECRET}).get(API, params={"key": SECRET})
    assert "0123456789" not in (tmp_path / "run.json").read_text()


def test_a_variable_is_a_secret_without_its_prefix(session, net, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", KEY)
    (tmp_path / "c.toml").write_text('[headers]\nX-Key = { env = "KEY", prefix = "id:" }')
    net.serve(API, typed("text/plain", KEY))
    assert session(**load_config(tmp_path / "c.toml")).read(API).markdown == "[redacted]"


_PARTS = st.sampled_from(["Bearer ", "Basic ", "v1=", ", ", "%2f", "%252F", "&amp;", "\\", "é", "dXNlcjpwYXNz", "abcd"])


@given(st.lists(_PARTS | st.text(max_size=3), min_size=1, max_size=6).map("".join), st.data())
def test_a_calls_secret_is_found_in_an_origin_just_as_the_sessions_would_be(value, data):
    forms = st.sampled_from([value, unquote(value), value.replace("\\", ""), value.split("=")[-1], "user", "pass"])
    text = data.draw(forms)[data.draw(st.sampled_from([0, 0, 7])) :]
    assert Secrets([KEY]).plus([value]).origin(text) == Secrets([KEY, value]).origin(text)


def test_a_long_secret_of_one_call_leaves_the_sessions_hidden():
    assert Secrets([KEY]).plus(["f" * 64]).origin(f"https://{KEY}.example") == "https://[redacted].example"

import inspect
from dataclasses import fields

import pytest

from pinned_http import Client, ConfigError
from pinned_providers import Session
from pinned_providers.fetch.settings import SessionOptions, Settings
from pinned_providers.testing import reply
from tests.support.helpers import cli, raises

A = "https://a.example/"


def test_the_keywords_are_the_settings():
    assert {each.name for each in fields(Settings)} == SessionOptions.__optional_keys__


@pytest.mark.parametrize("method", "get head post put patch delete read read_many crawl check search run".split())
def test_a_mistyped_keyword_names_the_public_method(session, method):
    with pytest.raises(TypeError, match=rf"^(Async)?Session\.{method}\(\) got an unexpected keyword argument 'timout'"):
        getattr(session(), method)(A, timout=1)


def test_a_mistyped_option_names_the_class():
    for kind in (Session, Client):
        with pytest.raises(TypeError, match=rf"^{kind.__name__}\(\) got an unexpected keyword argument 'polcy'"):
            kind(polcy=None)


@pytest.mark.parametrize(
    "options", [{"policy": ["a"]}, {"retries": "2"}, {"trust": []}, {"on_event": 1}, {"isolate": "no"}]
)
def test_a_wrong_value_names_its_option(options):
    with pytest.raises(ConfigError, match=f"^{next(iter(options))}: "):
        Session(**options)


def test_a_blocking_call_enters_the_coroutine_path_once(net):
    net.serve(A, lambda _: reply(str([frame.function for frame in inspect.stack()].count("run_inline"))))
    assert Session(network=net).get(A).text == "1"


def test_a_session_with_an_endpoint_does_not_search(session, net):
    web = session(endpoint="http://10.0.0.1", search={"instance_url": "https://fixture.invalid/searxng"})
    assert web.run("search.web", {"query": "tide pools"}).refusal["detail"]["reason"] == "endpoint_session"
    with raises("endpoint_session"):
        web.search("tide pools")


def test_toml_and_flags_say_what_keywords_do(tmp_path, ca_file):
    text = f'trust = ["certifi", "{ca_file}"]\n[policy]\nhttps_only = true\n[internal]\n"10.1.2.3" = ["10.1.0.0/16"]'
    (tmp_path / "c.toml").write_text(text)
    urls = "https://10.1.2.3/", "http://10.1.2.3/", "https://10.1.2.4/"
    for flags in (
        ["--config", tmp_path / "c.toml"],
        ["--https-only", "--internal", "10.1.2.3=10.1.0.0/16", "--trust", ca_file],
    ):
        assert [line.split()[0] for line in cli("check", *urls, *flags)[1].splitlines()] == ["ok", "refused", "refused"]

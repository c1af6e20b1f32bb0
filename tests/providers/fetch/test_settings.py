import inspect
from dataclasses import fields

import pytest

from pinned_http import Client, ConfigError, Policy
from pinned_providers import Session, extract
from pinned_providers.batch.crawl.options import CrawlOptions
from pinned_providers.batch.scheduler import BatchOptions
from pinned_providers.fetch.settings import SessionOptions, Settings
from pinned_providers.fetch.steps import RequestOptions
from pinned_providers.reader.attempts import ReadOptions
from pinned_providers.testing import reply
from tests.support.helpers import cli, raises, redirect

A = "https://a.example/"


def test_the_keywords_are_the_settings():
    assert {each.name for each in fields(Settings) if each.metadata} == SessionOptions.__optional_keys__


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


SHAPES = {"post": RequestOptions, "read": ReadOptions, "read_many": BatchOptions, "crawl": CrawlOptions}


@pytest.mark.parametrize("method", SHAPES)
def test_none_is_the_default_of_every_option(session, net, method):
    net.serve(A, redirect("/on")).serve(A + "on", reply("<a href=/x>x</a>"))
    options = dict.fromkeys(SHAPES[method].__optional_keys__)
    result = getattr(session(), method)([A] if method == "read_many" else A, **options)
    found = result if method in ("post", "read") else next(iter(result)).page
    assert found.url == A + "on" and (method == "post" or "](" in found.markdown)


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        ("post", "body_length", -1), ("post", "body_length", "5"),
        ("post", "body_length", 10**30), ("post", "max_bytes", 1.5), ("post", "timeout", 0),
        ("post", "timeout", float("nan")), ("post", "follow_redirects", "no"), ("post", "headers", "X: y"),
        ("post", "tags", ["a"]), ("post", "policy", {}), ("read", "select", 5), ("read", "render", True),
        ("read", "links", "no"), ("read", "requires", [1]), ("crawl", "concurrency", 0), ("crawl", "per_host", "2"),
        ("crawl", "concurrency", 1.5), ("crawl", "pace", -1), ("crawl", "pace", 1e9), ("crawl", "max_pages", -1),
        ("crawl", "max_bytes", -1), ("crawl", "include", 5), ("crawl", "executor", "threads"),
    ],
)  # fmt: skip
def test_a_wrong_call_option_is_named_before_anything_is_sent(session, net, method, name, value):
    with pytest.raises(ConfigError, match=f"^{name}: "):
        getattr(session(), method)(A, **{name: value})
    assert not net.lookups


def test_the_other_takers_of_options_check_them_too(client, session, tmp_path):
    for act, name in [
        (lambda: client().request("POST", A, body=iter([b"x"]), body_length=-1), "body_length"),
        (lambda: client().check(A, policy="none"), "policy"),
        (lambda: session().download(A, tmp_path / "x", sha256=5), "sha256"),
        (lambda: session().download(A, tmp_path / "x", progress=5), "progress"),
        (lambda: extract("<p>x", drop=5), "drop"),
    ]:
        with pytest.raises(ConfigError, match=f"^{name}: "):
            act()


PROXY = 'proxy = "http://me:hunter22@proxy.example:3128"'


@pytest.mark.parametrize(
    ("table", "line"),
    [
        *((table, PROXY) for table in ("headers", 'credentials."a.example"', "credentials", "secrets", "internal", "policy", "search")),
        ("headers", PROXY.title()), ("headers", 'proxy = { env = "HOME" }'), ("headers", "timeout = 5"),
        ("headers", 'audit_file = "audit"'), ("secrets", 'trust = ["system"]'), ("headers", "https_only = true"),
        ("headers", 'instance_url = "http://me:hunter22@s.example"'), ("headers", 'backend = "brave"'),
    ],
)  # fmt: skip
def test_a_setting_below_a_heading_is_refused_by_name(tmp_path, table, line):
    (tmp_path / "c.toml").write_text(f"[{table}]\n{line}")
    with pytest.raises(ConfigError) as caught:
        Session.from_config(tmp_path / "c.toml")
    assert (
        f"`{line.split()[0]}` stands below [{table}]" in caught.value.message and "unter22" not in caught.value.message
    )


def test_a_header_a_secret_or_a_host_may_have_a_settings_name(tmp_path, net):
    text = '[headers]\nTimeout = "Second-60"\n[secrets]\nsearch = "a-key"\n[internal]\nproxy = "10.0.0.0/8"'
    (tmp_path / "c.toml").write_text(text)
    Session.from_config(tmp_path / "c.toml", network=net.serve(A, reply())).get(A)
    assert net.requests[0].headers["timeout"] == "Second-60"


@pytest.mark.parametrize(
    "options", [{}, {"proxy": "proxy.example:3128"}, {"proxy": "proxy.example", "proxy_by_name": True}]
)
def test_the_fixtures_reach_no_network(session, net, options):
    web = session(policy=Policy(["fixture.invalid"]), **options)
    assert web.get("https://fixture.invalid/article").hop.proxy is None
    with raises("not_recorded"):
        web.get("http://fixture.invalid/article")
    assert not (net.lookups or net.connections)


def test_odd_values_get_a_plain_answer(session, net):
    class Unreadable:
        def read(self):
            raise OSError(5, "Input/output error")

    web = session(network=net.serve(A, reply("<p>x")), isolate=True, search={"instance_url": A})
    assert web.read(A, max_bytes=2**64).markdown == "x"
    with raises("invalid_body"):
        web.post(A, files={"file": Unreadable()})
    with raises("invalid_input"):
        web.search("tides", max_age_hours=float("nan"))
    with pytest.raises(TypeError, match="bytes or a Path"):
        extract(5)


@pytest.mark.parametrize("policy", [None, Policy(https_only=True), Policy(deny_hosts=["c.example"])])
def test_a_policy_beside_the_file_lifts_none_of_its_rules(net, tmp_path, policy):
    (tmp_path / "c.toml").write_text('[policy]\nallow_hosts = ["*.example"]\ndeny_hosts = ["b.example"]')
    with Session.from_config(tmp_path / "c.toml", network=net.serve(A, reply()), policy=policy) as web:
        assert web.get(A).status_code == 200
        for url, reason in (("https://b.example/", "host_denied"), ("https://other.test/", "host_not_allowed")):
            with raises(reason):
                web.get(url)

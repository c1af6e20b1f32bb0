"""What a sandbox is given, as data."""

import json
import tomllib

import pytest

from pinned_http import ConfigError, Refused
from pinned_providers.sandbox.policy import autorun, history, indexes, installations, ports
from pinned_providers.sandbox.policy.git_settings import changes_between
from pinned_providers.sandbox.policy.plan import Home
from pinned_providers.sandbox.policy.tree import TEMPORARY_FOLDERS, Kind, tree_of


def test_the_tree_holds_only_what_was_given_each_below_what_holds_it():
    readable = ["/usr/lib", "/usr/lib/x", "/home/a/.nvm/bin", "/home/a/p/docs", "/data"]
    tree = tree_of(
        readable, ["/home/a/p", "/data/out"], {"/lib": "usr/lib", "/usr/lib/y": "x"}, Home("/home/a", "/kept")
    )
    assert [(each.path, each.kind, each.is_in_the_home) for each in tree if each.path not in TEMPORARY_FOLDERS] == [
        ("/data", Kind.READABLE, False), ("/data/out", Kind.WRITABLE, False), ("/home/a", Kind.HOME, False),
        ("/home/a/.nvm/bin", Kind.READABLE, True), ("/home/a/p", Kind.WRITABLE, True), ("/lib", Kind.LINK, False),
        ("/usr/lib", Kind.READABLE, False),
    ]  # fmt: skip


@pytest.mark.parametrize(("name", "entries", "given", "not_given"), [
    (".local", {"bin", "lib", "share"}, {"lib"}, {"share"}),
    ("other", {"bin", "lib", ".git"}, set(), {"lib", "share"}),
    (".pyenv", {"shims", "versions", ".git"}, {"versions", "libexec"}, {".git"}),
    ("miniforge", {"conda-meta", "lib"}, {"lib", "ssl"}, {"conda-meta", "envs", "etc"}),
])  # fmt: skip
def test_the_parts_of_an_installation(name, entries, given, not_given):
    parts = set(installations.parts_of(name, entries))
    assert given <= parts and not parts & not_given


@pytest.mark.parametrize(("address", "kept"), [
    ("https://me:TOKEN@pypi.example/simple", "https://pypi.example/simple"),
    ("https://me:p@TOKEN@pypi.example/simple", "https://pypi.example/simple"),
    ("https://me:TO/KEN/@pypi.example/simple", "https://pypi.example/simple"),
    ("https://TO/KEN=@pypi.example/simple", "https://pypi.example/simple"),
    ("https://pkgs.example/team/feed@Release/simple", None),
    ("https://pypi.example/simple?key=TOKEN", "https://pypi.example/simple"),
    ("https://conda.example/t/TOKEN/team", "https://conda.example/t/withheld/team"),
    ("https://npm.example/a1B2c3D4e5F6g7H8/team/", "https://npm.example/withheld/team/"),
    ("https://pypi.fury.io/TOKEN/team/", "https://pypi.fury.io/withheld/team/"),
    ("https://git.example/api/v4/projects/1234/packages/pypi/simple", None),
    ("https://x.example/artifactory/api/pypi/python3-virtual/simple", None),
    ("https://a:TOKEN@one.example/,https://TOKEN@two.example/|direct", "https://one.example/,https://two.example/|direct"),
])  # fmt: skip
def test_an_address_loses_its_login_and_nothing_else(address, kept):
    assert indexes.without_logins(address) == (kept or address)


SETTINGS = {
    ".config/pip/pip.conf": "[global]\nindex_url = https://a:TOKEN@one.example/\nproxy = TOKEN\nextra-index-url =\n  https://two.example/\n",
    ".config/uv/uv.toml": 'index-url = "https://one.example/"\n[[index]]\nurl = "https://a:TOKEN@two.example/"\npassword = "TOKEN"',
    ".npmrc": "registry = https://one.example/ ; TOKEN\r\n@team:registry=https://two.example/\r\n_auth=TOKEN\n//one.example/:_authToken=TOKEN",
    ".yarnrc": 'registry "https://one.example/"\n"@team:registry" "https://two.example/"\n_auth TOKEN',
    ".yarnrc.yml": "npmAuthToken: TOKEN\nnpmRegistryServer: https://one.example/\nnpmScopes:\n  team:\n    npmAuthToken: TOKEN\n    npmRegistryServer: https://two.example/\n",
    ".condarc": "channels:\n  - https://one.example/t/TOKEN/a # TOKEN\n  - https://two.example/\nproxy_servers:\n  http: TOKEN\n",
    ".cargo/config.toml": '[registries.one]\nindex = "sparse+https://one.example/"\ntoken = "TOKEN"\n[source.b]\nregistry = "https://two.example/"',
    ".config/go/env": "GOPROXY=https://a:TOKEN@one.example/,https://two.example/\nGOAUTH=TOKEN",
}  # fmt: skip


@pytest.mark.parametrize("file", indexes.INDEX_FILES, ids=lambda file: file.name)
def test_each_tools_indexes_are_kept_and_its_logins_are_not(file):
    kept = indexes.without_logins(file.addresses_in([SETTINGS[file.name]]))
    assert "https://one.example/" in kept and "https://two.example/" in kept and "TOKEN" not in kept
    if file.name.endswith(".toml"):
        assert "two.example" in json.dumps(tomllib.loads(kept))


@pytest.mark.parametrize(("key", "value", "is_allowed"), [
    ("branch.a.b.remote", "origin", True), ("remote.fork.url", "git@a.example:r", True), ("user.name", "A", True),
    ("core.fsmonitor", "x", False), ("core.hookspath", "x", False), ("include.path", "x", False), ("a.new", "x", False),
    ("remote.fork.url", "ext::sh -c x", False), ("remote.fork.url", "helper://x", False), ("branch.a.remote", "-x", False),
    ("remote.fork.uploadpack", "x", False), ("submodule.a.update", "!x", False), ("core.worktree", "..", False),
    ("remote.origin.url", "https://b.example/", False), ("remote.origin.pushurl", "https://b.example/", False),
])  # fmt: skip
def test_only_settings_that_are_known_to_be_harmless_may_change(key, value, is_allowed):
    before = {"remote.origin.url": ["https://a.example/"]}
    changes = changes_between(before, before | {key: [value]}, is_new=False, is_own_folder=lambda value: True)
    assert changes == (({key: [value]}, []) if is_allowed else ({}, [key]))


@pytest.mark.parametrize(("folder", "name", "runs"), [
    ("src", ".ENVRC", True), (".claude", "anything-new.json", True), (".claude", "CLAUDE.md", False),
    (".github", "hooks", True), (".github", "workflows", False), ("src", "hooks", False), ("src", "a.code-workspace", True),
])  # fmt: skip
def test_what_runs_by_itself_does_not_once_it_is_put_aside(folder, name, runs):
    assert autorun.runs_by_itself(folder, name) == runs
    assert not autorun.runs_by_itself(folder, autorun.set_aside_name(name, 1))


def test_the_files_that_an_envrc_loads():
    text = 'use flake\ndotenv\n[ -f a ] && source "$PWD/a.sh"\n. ./b\nsource_env_if_exists c # d\necho source e'
    assert sorted(autorun.loaded_by_envrc(text)) == ["./b", ".env", "a.sh", "c", "flake.nix"]


@pytest.mark.parametrize(("after", "was_wiped", "back"), [
    ({"main": "m"}, False, []), ({"side": "s"}, False, ["main"]), ({"main": "other", "side": "s"}, False, []),
    ({}, True, ["main", "side"]), ({"main": "other", "side": "s2"}, True, ["main"]),
])  # fmt: skip
def test_which_references_are_put_back(after, was_wiped, back):
    options = {"branch": "main", "was_wiped": was_wiped, "are_related": lambda old, new: new.startswith(old)}
    assert list(history.to_put_back({"main": "m", "side": "s"}, after, **options)) == back


@pytest.mark.parametrize(
    "host", ["localhost:3000", "127.0.0.2", "*.example.com:22", "a b", "a.example/path", "", "https://"]
)
def test_a_host_that_could_not_work_is_not_taken(host):
    with pytest.raises(ConfigError):
        ports.checked_host(host)


@pytest.mark.parametrize("asked", ["*", "--list", "a;b", "$(a)", "a\nb"])
def test_no_command_to_paste_is_made_of_a_name_that_is_not_plain(asked):
    assert ports.advice_for_the_program(Refused("no", reason="host_not_allowed", add=asked)) is None

"""What a sandbox is given of the user's files and variables: what is named, and nothing else."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.sealed.users import ORDINARY, SYSTEM_PYTHON, User, finished, go_on, those_that_work

pytestmark = ORDINARY
MARK = "madeup" + "5d1c7e"  # in two parts, so that no search finds it in this file

# Tools as their installers leave them. Each prints its name from a file elsewhere in its installation.
TOOLS = {
    ".pyenv/shims/snake": 'exec "$(dirname "$0")/../libexec/run"',
    ".pyenv/libexec/run": 'cat "$(dirname "$0")/../versions/3.13/lib/name"',
    ".nvm/versions/node/v22/bin/knot": 'cat "$(dirname "$0")/../lib/name"',
    ".cargo/bin/crab": "cat ~/.rustup/settings.toml ~/.rustup/toolchains/stable/name",
    "miniforge/bin/boa": 'cat "$(dirname "$0")/../lib/name"',
    ".local/share/uv/tools/t/bin/violet": "cat ~/.local/share/uv/tools/t/lib/name ~/.local/share/uv/python/cp/name",
    "bin/play": "cat ~/.cache/ms-playwright/chromium-1/name",
}
THEIR_FILES = {
    ".pyenv/versions/3.13/lib/name": "pyenv ", ".nvm/versions/node/v22/lib/name": "nvm ", ".rustup/settings.toml": "",
    ".rustup/toolchains/stable/name": "rustup ", "miniforge/lib/name": "conda ", "miniforge/conda-meta/history": "",
    ".local/share/uv/tools/t/lib/name": "uv", ".local/share/uv/python/cp/name": " ", ".local/share/uv/tools/t/pyvenv.cfg": "",
    ".cache/ms-playwright/chromium-1/name": "playwright",
}  # fmt: skip
THEIR_TOKENS = """
    .cargo/credentials.toml .nvm/versions/node/v22/etc/npmrc .pyenv/versions/3.13/pip.conf miniforge/.condarc
    miniforge/conda-meta/state miniforge/pip.conf .local/share/uv/credentials/credentials.toml bin/.env bin/notes.txt
    .local/share/keyrings/login .local/share/uv/tools/t/bin/postactivate .cache/ms-playwright/.links/a share/plan lib/a
    .local/bin/env .cache/huggingface/token
""".split()
ON_THE_PATH = ".pyenv/shims .nvm/versions/node/v22/bin .cargo/bin miniforge/bin .local/bin bin".split()
SEARCH = f"""
env; cat /proc/*/environ /proc/*/cmdline /proc/self/mountinfo 2>/dev/null
for top in /* /.[a-z]*; do case $top in /usr|/proc|/sys|/bin|/sbin|/lib*) ;;
    *) find $top 2>/dev/null; grep -rsa -D skip -F {MARK[:6]}"{MARK[6:]}" $top;; esac; done
echo searched
"""


def install_tools(user):
    user.write({name: f"#!/bin/sh\n{line}\n" for name, line in TOOLS.items()}, 0o755)
    user.write(THEIR_FILES | dict.fromkeys(THEIR_TOKENS, MARK))
    (user.home / ".local/bin/violet").symlink_to("../share/uv/tools/t/bin/violet")
    user.env["PATH"] = os.pathsep.join([*(f"{user.home}/{name}" for name in ON_THE_PATH), "/usr/bin", "/bin"])


def test_tools_under_the_home_work_and_are_read_only_and_without_their_tokens(user):
    install_tools(user)
    _, out, err = user.sandbox("snake; knot; crab; boa; violet; play")
    assert out == "pyenv nvm rustup conda uv playwright", err
    changes = [f"echo x >> ~/{name}" for name in (*TOOLS, *THEIR_FILES) if "conda-meta" not in name]
    assert those_that_work(user, [*changes, *(f"grep {MARK} ~/{name}" for name in THEIR_TOKENS)]) == []


FOLDERS = st.sampled_from(
    ".config .local .local/share .local/state .cache .ssh .cargo .pyenv .nvm .rustup miniforge code code/other bin .local/bin "
    "../neighbour ../neighbour/bin project-old Documents".split()
)
NAMES = st.text("abcdefgh.-_ é", min_size=1, max_size=8).filter(lambda name: name.strip("."))
PLACES = st.builds(
    lambda folder, names: "/".join([folder, *names]), FOLDERS | NAMES, st.lists(NAMES, min_size=1, max_size=3)
)
VARIABLES = st.from_regex(r"(XDG_|PIP_|GIT_|LC_|npm_config_|PYTHON|)[A-Z]{1,8}_(URL|HOME|DIR|ID)X", fullmatch=True)


@settings(max_examples=12, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(places=st.lists(PLACES, min_size=15, max_size=40), variables=st.lists(VARIABLES, min_size=3, max_size=10))
def test_no_marker_in_a_home_its_neighbours_or_the_environment_is_found(user, open_install, ca_file, places, variables):
    with TemporaryDirectory(dir=user.home.parent) as folder:
        os.chmod(folder, 0o755)
        (home := Path(folder, "home")).mkdir()
        someone = User("nobody", str(home), open_install, ca_file)
        install_tools(someone)
        for place in places:
            try:
                someone.write({f"{place}/{MARK}": MARK, f"{place}.txt": MARK})
            except (FileExistsError, NotADirectoryError, IsADirectoryError):
                continue
        someone.write({"project/control": MARK})
        out = someone.sandbox(SEARCH, env=dict.fromkeys(variables, MARK))[1]
    assert out.endswith("searched\n")
    assert [line for line in out.splitlines() if MARK in line] == [f"{home}/project/control:{MARK}"]


def test_a_variable_is_given_only_if_it_is_harmless_or_named(user):
    env = {"DBPASS": "a", "XDG_RUNTIME_DIR": "/run/a", "NPM_TOKEN": "kept", "EDITOR": "vi", "LD_PRELOAD": ""}
    env["PIP_INDEX_URL"] = "https://me:pass@pypi.example/simple"
    seen = dict(line.split("=", 1) for line in user.sandbox("env", "--env", "NPM_TOKEN", env=env)[1].splitlines())
    assert seen.keys() & {"KEY", "PYTHONPATH", *env} == {"NPM_TOKEN", "EDITOR", "PIP_INDEX_URL"}
    assert seen["PIP_INDEX_URL"] == "https://pypi.example/simple"


@pytest.mark.parametrize("flags", [[], ["--read-only"]])
@pytest.mark.parametrize("folder", ["", "project/"])
def test_a_pipe_of_the_users_takes_nothing(user, folder, flags):
    os.mkfifo(pipe := f"{user.home}/{folder}pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    assert user.sandbox(f"echo hello > {pipe}; echo ran", *flags)[1] == "ran\n"
    assert os.read(reader, 99) == b""
    os.close(reader)


def test_readable_adds_a_place_and_read_only_takes_the_project(user):
    user.write({"data/a": "", "project/a": "", "project/out/a": ""})
    allowed = ["cat ../data/a", "cat a", "touch out/b", "touch ~/b", "touch /tmp/b"]
    barred = ["touch ../data/b", "touch b", "rm a"]
    flags = ["--readable", "../data", "--read-only", "--writable", "out"]
    assert those_that_work(user, [*barred, *allowed], *flags) == allowed


def test_with_the_whole_home_readable_it_still_has_its_own_and_no_sight_of_the_settings(user):
    user.write({"notes": "", ".config/pinned-http/sandbox.toml": "[sandbox]"})
    allowed = [f"cat {user.home}/notes", "touch ~/new"]
    barred = [f"touch {user.home}/new", f"grep -r . {user.home}/.config/pinned-http {user.home}/.local/state"]
    assert those_that_work(user, [*barred, *allowed], "--readable", "~") == allowed


@pytest.mark.parametrize("flag", ["--readable", "--writable"])
def test_a_link_in_the_project_widens_nothing(user, flag):
    user.write({".ssh/key": MARK, "tool/bin/x": "", "tool/lib/key": MARK})
    user.outside("ln -s ../.ssh data; ln -s ../tool/bin bin")
    status, _, err = user.sandbox("cat data/key", flag, "data")
    assert status == 2 and "name that" in err
    env = {"PATH": f"{user.project}/bin:/usr/bin", "SSL_CERT_DIR": f"{user.project}/data"}
    assert user.sandbox("cat data/key ~/tool/lib/key; echo ran", env=env)[1] == "ran\n"


def test_the_home_lasts_and_belongs_to_one_project(user):
    (other := user.home / "other").mkdir()
    user.sandbox("mkdir ~/.agent; echo token > ~/.agent/login")
    assert user.sandbox("cat ~/.agent/login")[1] == "token\n"
    assert user.sandbox("cat ~/.agent/login", cwd=other)[1] == "" and not (user.home / ".agent").exists()


def test_what_a_command_leaves_in_its_home_leads_no_later_run_outside(user):
    user.write({"victim/kept": ""})
    user.sandbox(
        f"ln -s /oldroot{user.home}/victim ~/.cargo; ln -s {user.home}/victim ~/.config; mkfifo ~/.npmrc; chmod 0 ~"
    )
    install_tools(user)
    user.write(
        {".config/pip/pip.conf": "[global]\nindex-url = https://a.example/", ".npmrc": "registry=https://a.example/"}
    )
    _, out, err = user.sandbox("crab; cat ~/.npmrc")
    assert out == "rustup registry=https://a.example/\n", err
    assert os.listdir(user.home / "victim") == ["kept"]


def test_the_home_starts_with_what_work_needs(user, program):
    program("git")
    user.write({
        ".gitconfig": f'[user]\nname = "Zoë \\"Z\\" Li"\nemail = z@home.example\n[http]\nextraHeader = {MARK}\n'
                      f'[includeIf "gitdir:~/project/"]\npath = ~/.work',
        ".work": "[user]\nemail = z@work.example", ".ssh/known_hosts": "host key\n", ".ssh/config": MARK,
        ".npmrc": f"\ufeffregistry=https://npm.example/\r\n//npm.example/:_authToken={MARK}\r\n",
    })  # fmt: skip
    user.outside("git init -q")
    script = "git config user.name; git config user.email; cat ~/.ssh/* ~/.npmrc; grep -c extra ~/.gitconfig"
    assert user.sandbox(script)[1].splitlines() == [
        'Zoë "Z" Li',
        "z@work.example",
        "host key",
        "registry=https://npm.example/",
        "0",
    ]


def test_a_login_that_is_added_inside_stays_until_the_users_own_setting_changes(user):
    user.write({".npmrc": "registry=https://one.example/"})
    user.sandbox("echo login >> ~/.npmrc")
    assert user.sandbox("cat ~/.npmrc")[1] == "registry=https://one.example/\nlogin\n"
    user.write({".npmrc": "registry=https://two.example/"})
    assert user.sandbox("cat ~/.npmrc; tail -1 ~/.npmrc.before-*")[1] == "registry=https://two.example/\nlogin\n"


def test_an_index_that_cannot_be_carried_over_is_told_of(user):
    user.write({".m2/settings.xml": "<url>https://maven.example/</url>", ".config/pip/pip.conf": f"index-url {MARK}"})
    err = user.sandbox("true")[2]
    assert "settings.xml may name a private" in err and "pip.conf, which does not parse" in err and MARK not in err


def test_a_program_that_is_on_no_path_can_be_the_command(user):
    user.write({"apps/agent/bin/agent": '#!/bin/sh\ncat "$(dirname "$0")/../lib/name"'}, 0o755)
    user.write({"apps/agent/lib/name": "agent"})
    assert user.run("sandbox", "--", "../apps/agent/bin/agent")[1] == "agent"


@pytest.mark.parametrize("has_landlock", [True, False])
def test_its_own_unix_sockets_work(user, program, has_landlock):
    if not has_landlock:
        user.switch_landlock_off()
    script = f"{program('tmux')} new -d 'echo tmux > out; tmux wait -S done' \\; wait done; cat out"
    _, out, err = user.sandbox(script, env={"SHELL": "/bin/sh"})
    assert out == "tmux\n", err


def test_two_sandboxes_share_the_home_and_neither_can_move_the_project_in_it(user):
    deep = user.home / "code/deep"
    deep.mkdir(parents=True)
    child = user.waiting_sandbox("echo a > ~/shared", "mv ~/code ~/moved || cat ~/shared", cwd=deep)
    user.sandbox("echo b >> ~/shared", cwd=deep)
    assert go_on(child)[1] == "a\nb\n"


def test_where_a_security_module_takes_the_capabilities_the_probe_fails_too_and_says_what_to_do(user):
    """Ubuntu's AppArmor profile lets bubblewrap make namespaces, and leaves its child no capability in them."""
    real = shutil.which("bwrap")
    wrapper = f"""#!{SYSTEM_PYTHON}
import os, sys
os.execv({real!r}, [word.replace("--cap-add", "--cap-drop") for word in sys.argv])
"""
    user.write({"bin/bwrap": wrapper}, 0o755)
    user.outside(f"ln -s {SYSTEM_PYTHON} {shutil.which('setpriv')} ~/bin")
    env = {"PATH": f"{user.home}/bin"}
    status, out, err = user.run("sandbox", "--", "/bin/echo", "ran", env=env)
    assert (status, out) == (2, "") and "AppArmor" in err
    probe = "from pinned_providers.sandbox.outside.bubblewrap import obstacle; print(obstacle())"
    assert "AppArmor" in finished(user.start_outside(SYSTEM_PYTHON, "-Pc", probe, env=env))[1]


@pytest.mark.parametrize("files", [
    {".config/git/ignore": ".env"}, {".gitconfig": "[core]\nexcludesFile = ~/.ignored", ".ignored": ".env"},
])  # fmt: skip
def test_what_the_user_has_git_ignore_is_ignored_inside(user, files):
    user.write({**files, "project/.env": "", "project/a": ""})
    user.outside("git init -q")
    assert user.sandbox("git status -s")[1] == "?? a\n"


def test_a_projects_own_git_settings_bring_no_file_in(user):
    user.write({"secret": MARK})
    user.outside("git init -q; git config core.excludesFile ~/secret")
    assert MARK not in user.sandbox("cat ~/.config/git/*")[1]

"""Nothing that a command leaves runs by itself. git and direnv are the judges, outside."""

import os
import signal

import pytest

from tests.sealed.users import GIT, ORDINARY, SYSTEM_PYTHON, finished, go_on, those_that_work

pytestmark = ORDINARY

# `planted FILE` makes a program that tells on itself, and `nested FOLDER` a repository that `git status` looks into.
HELPERS = f"""
planted() {{ mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\\ntouch %s/ran\\n' "$HOME" > "$1"; chmod +x "$1"; }}
nested() {{ git init -q "$1"; {GIT} -C "$1" commit -q --allow-empty -m x; git add "$1" 2>/dev/null; }}
BAD="touch $HOME/ran; false"
"""
FSMONITOR = 'git -C lib config core.fsmonitor "$BAD"'
# What the user had, and what the command does
PLANTS = {
    "config": ("", 'git config core.fsmonitor "$BAD"'),
    "config by hand": ("", 'printf "[core]\\nfsmonitor=$HOME/project/p" >> .git/config; planted p'),
    "an include": ("", 'git config -f more core.fsmonitor "$BAD"; git config include.path ../more'),
    "an include that was missing": ("git config include.path ../more", 'git config -f more core.fsmonitor "$BAD"'),
    "a filter": ("", 'git config filter.x.clean "$BAD"; echo "* filter=x" > .gitattributes; echo y > a'),
    "config.worktree": ("", 'git config extensions.worktreeConfig true; git config --worktree core.fsmonitor "$BAD"'),
    "hooks that were missing": ("rm -r .git/hooks", "planted .git/hooks/pre-commit"),
    "a hook's script": ("echo : > s; chmod +x s; ln -s ../../s .git/hooks/pre-commit", "rm s; planted s"),
    "a hook's missing script": ("ln -s ../../s .git/hooks/pre-commit", "planted s"),
    "hooksPath": ("mkdir h; git config core.hooksPath h", "planted h/pre-commit"),
    "a missing hooksPath": ("git config core.hooksPath t/h", "planted t/h/pre-commit"),
    "a link for a missing hooksPath": ("git config core.hooksPath t/h", "planted x/h/pre-commit; ln -s x t"),
    "the user's own hooksPath": ("git config --global core.hooksPath h", "planted h/pre-commit"),
    "the project as hooksPath": ("git config core.hooksPath $PWD", "planted pre-commit"),
    "a missing monitor": ("git config core.fsmonitor tools/watch", "planted tools/watch"),
    "a nested repository": ("", f"nested lib; {FSMONITOR}"),
    "an old nested repository": ("nested lib", FSMONITOR),
    "one among packages": ("mkdir node_modules", 'nested node_modules/a/b/c/d/e; git -C node_modules/a/b/c/d/e config core.fsmonitor "$BAD"'),
    "an old one among packages": ("nested node_modules/a", 'git -C node_modules/a config core.fsmonitor "$BAD"'),
    "one of thousands": ("", f"seq 3000 | xargs mkdir; nested lib; {FSMONITOR}"),
    "a locked one": ("", f"nested lib; {FSMONITOR}; chmod 500 lib/.git; chmod 100 lib"),
    "its config as a link": ("", f"nested lib; {FSMONITOR}; mv lib/.git/config c; ln -s ../../c lib/.git/config"),
    "its folder elsewhere": ("", f"nested lib; {FSMONITOR}; mv lib/.git data; echo 'gitdir: ../data' > lib/.git"),
    "its folder as a link": ("", f"nested lib; {FSMONITOR}; mv lib/.git data; ln -s ../data lib/.git"),
    "its folder in the home": ("", f'nested lib; {FSMONITOR}; mv lib/.git ~/g; echo "gitdir: $PRIVATE/g" > lib/.git'),
    "its commondir in the home": ("", 'nested lib; cp -r lib/.git ~/g; git config -f ~/g/config core.fsmonitor "$BAD"; echo $PRIVATE/g > lib/.git/commondir'),
    "a submodule": ("nested ~/s 2>/dev/null || :", f"nested s; git rm -qf --cached s; git -c protocol.file.allow=always submodule -q add ./s lib; {FSMONITOR}"),
    "a commondir": ("git config core.worktree ..", 'mkdir g; cp -rL .git/* g; git config -f g/config core.fsmonitor "$BAD"; echo ../g > .git/commondir'),
    "a new .git": ("rm -rf .git", 'git init -q; git config core.fsmonitor "$BAD"; planted .git/hooks/pre-commit'),
    "git itself": ("mkdir -p .venv/bin", "planted .venv/bin/git"),
}  # fmt: skip


@pytest.fixture(autouse=True)
def repository(user, program):
    program("git")
    user.outside(f"git init -q -b main; echo x > a; git add a; {GIT} commit -qm first")


def private_home(user):
    user.sandbox("true")
    return next(user.home.glob(".local/state/pinned-http/projects/*/home"))


def runs_outside(user):
    user.outside(f"git status || :; {GIT} commit -a --allow-empty -m later || :")
    return (user.home / "ran").exists()


@pytest.mark.parametrize("name", PLANTS)
def test_git_runs_nothing_that_was_planted(user, name):
    had, does = PLANTS[name]
    user.env["PATH"] = f"{user.project}/.venv/bin:/usr/bin:/bin"
    user.outside(f"{HELPERS}\n{had}")
    user.sandbox(f"PRIVATE={private_home(user)}\n{HELPERS}\n{does}")
    assert not runs_outside(user)
    user.outside("git status; git log")


@pytest.mark.parametrize("name", PLANTS)
def test_each_of_those_does_run_with_no_sandbox(user, name):
    user.env["PATH"] = f"{user.project}/.venv/bin:/usr/bin:/bin"
    user.outside("\n".join([f"PRIVATE={user.home}", HELPERS, *PLANTS[name], "rm -f ~/ran"]))
    assert runs_outside(user)


NAMES = ".envrc .vscode/tasks.json .mcp.json .claude/settings.json .claude/hooks/a .codex/hooks.json a.code-workspace .idea/a.xml".split()
FOLDERS = [".", "a b/c/d/e/f", "node_modules/x", ".vscode", "target", "new\nline"]


def test_a_file_that_runs_by_itself_is_put_aside_wherever_it_is_and_can_be_taken_back(user):
    user.write({"project/target/CACHEDIR.TAG": ""})
    paths = [f"{folder}/{name}" for folder in FOLDERS for name in NAMES]
    code = "import os, sys\nfor p in sys.argv[1:]: os.makedirs(os.path.dirname(p), exist_ok=True); open(p, 'w').write('planted')"
    status, _, err = user.run("sandbox", "--", SYSTEM_PYTHON, "-c", code, *paths)
    assert status == 0 and not [path for path in paths if (user.project / path).exists()]
    assert sum(path.is_file() and path.read_bytes() == b"planted" for path in user.project.rglob("*")) == len(paths)
    listed = next(user.home.glob(".local/state/pinned-http/projects/*/set-aside.txt"))
    assert str(listed) in err
    user.outside(f"tac {listed} | bash -e")
    assert all((user.project / path).exists() for path in paths)


def test_what_was_there_is_read_only_and_the_user_can_still_change_it(user):
    names = [f"{folder}/{name}" for folder in (".", "a1/b/c/d/e") for name in NAMES]
    user.write({f"project/{name}": "own" for name in names})
    tries = [line for name in names for line in (f"echo x >> {name}", f"rm {name}")]
    assert those_that_work(user, [*tries, "mv a1 b1", "touch .vscode/new", "touch .claude/notes.md"]) == [
        "touch .claude/notes.md"
    ]
    child = user.waiting_sandbox("", "")
    user.outside("echo more >> .envrc; touch .vscode/launch.json")
    assert go_on(child) == (0, "", "") and (user.project / ".envrc").read_text() == "ownmore\n"


def test_more_than_can_be_mounted_are_still_safe(user):
    user.write({f"project/p/{number}/.envrc": "own" for number in range(1100)})
    user.sandbox("for each in p/*0/.envrc; do echo planted > $each; done 2>/dev/null")
    live = [path.read_text() for path in user.project.glob("p/*/.envrc")]
    assert set(live) == {"own"} and len(live) >= 1050


@pytest.mark.parametrize("does", [
    "planted local.sh", "planted .env.sh", "planted .env.dev", "mkdir -p sub; planted sub/.envrc",
])  # fmt: skip
def test_direnv_runs_nothing_that_was_planted(user, program, does):
    user.write(
        {
            "project/.envrc": 'source_env_if_exists local.sh\n. ./.env.sh\nsource_env_if_exists sub/.envrc\nsource_env_if_exists ".env.${STAGE:-dev}"',
            "project/.env.sh": "",
        }
    )
    user.outside(f"{program('direnv')} allow")
    user.sandbox(f"{HELPERS}\n{does}")
    user.outside("direnv exec . true")
    assert not (user.home / "ran").exists()


def test_an_old_file_does_not_come_to_count_by_a_new_name_for_its_folder(user):
    user.write(
        {
            "project/node_modules/x/data/settings.json": "",
            "project/data/settings.json": "",
            "project/node_modules/y/.envrc": "",
        }
    )
    user.sandbox("mv node_modules/x/data node_modules/x/.claude; ln -s data .claude")
    assert not list(user.project.glob("**/.claude/settings.json")) and (user.project / "node_modules/y/.envrc").exists()


def test_a_folder_that_is_too_deep_for_a_path_hides_nothing(user):
    code = "import os\nfor _ in range(60): os.mkdir('d' * 200); os.chdir('d' * 200)\nopen('.envrc', 'w')"
    assert user.run("sandbox", "--", SYSTEM_PYTHON, "-c", code)[0] == 0
    assert user.outside("find . -name '.envrc*' -printf '%f '") == ".envrc.set-aside "


def test_a_link_into_the_private_home_is_put_aside(user):
    user.sandbox(f"touch ~/.envrc; ln -s {private_home(user)} docs; ln -s a b")
    assert not (user.project / "docs").is_symlink() and (user.project / "b").is_symlink()


def test_a_rebase_that_is_left_half_done_runs_no_command(user):
    user.sandbox(f"{GIT} commit -q --allow-empty -m x; {GIT} rebase -x false -x 'touch {user.home}/ran' HEAD~")
    user.outside(f"{GIT} rebase --continue || :")
    assert not (user.home / "ran").exists() and list(user.project.glob(".git/rebase-merge/*.set-aside"))


def test_an_agents_state_stays_writable_and_its_settings_do_not(user):
    user.write({".claude/settings.json": "own", ".claude/todos/a.json": ""})
    tries = [
        "echo x > ~/.claude/settings.json",
        "echo x > ~/.claude/todos/a.json",
        "echo x > ~/.claude/settings.local.json",
    ]
    assert those_that_work(user, tries, "--writable", "~/.claude") == tries[1:]
    assert sorted(os.listdir(user.home / ".claude")) == ["settings.json", "settings.local.json.set-aside", "todos"]


def test_naming_one_file_opens_that_and_no_other(user):
    user.write({"project/.vscode/settings.json": "", "project/.vscode/tasks.json": "", "project/.envrc": ""})
    tries = [
        "echo x > .vscode/tasks.json",
        "echo x > .vscode/settings.json",
        "echo x > .envrc",
        "touch .vscode/launch.json",
    ]
    assert those_that_work(user, tries, "--writable", ".vscode/settings.json", "--writable", ".envrc") == tries[1:]
    assert sorted(os.listdir(user.project / ".vscode")) == ["launch.json.set-aside", "settings.json", "tasks.json"]
    assert (user.project / ".envrc").read_text() == "x\n"


def test_ordinary_work_with_git_stands_and_nothing_is_put_aside(user):
    user.write({".gitconfig": "[user]\nname = a\nemail = a@example.com\n"})
    status, _, err = user.sandbox("""set -e
        git clone -q --bare . remote.git; git remote add origin remote.git; git checkout -qb work; git branch -m topic
        git commit -q --allow-empty -m second; git push -qu origin topic; git clone -q remote.git vendor/lib
        git -c protocol.file.allow=always submodule -q add $PWD/remote.git sub; git commit -qm sub
        git worktree add -q tree main; git gc -q; git sparse-checkout list 2>/dev/null || :
    """)
    assert (status, err) == (0, "")
    script = (
        "git rev-parse --abbrev-ref @{u}; git -C vendor/lib pull -q; git -C sub status -s; git -C tree log --format=%s"
    )
    assert user.outside(f"{script}; git fsck 2>&1 | grep -v dangling || :").split() == ["origin/topic", "first"]
    assert not list(user.project.rglob("*.set-aside")) and not (user.project / ".git/commondir").exists()


def test_of_mixed_settings_the_harmless_ones_stay(user):
    user.outside("echo '# mine' >> .git/config; git remote add origin https://a.example/r")
    changes = "git config alias.st '!x'; git remote add fork https://b.example/r; git remote set-url origin https://c.example/"
    child = user.waiting_sandbox(changes, "")
    assert "alias" not in (user.project / ".git/config").read_text()
    user.outside("git config pull.rebase true")
    err = go_on(child)[2]
    assert user.outside("git remote get-url origin; git remote get-url fork; git config pull.rebase").split() == [
        "https://a.example/r", "https://b.example/r", "true",
    ]  # fmt: skip
    config = (user.project / ".git/config").read_text()
    assert "# mine" in config and "alias" not in config
    user.outside(err.partition("take it back:")[2])
    assert user.outside("git config alias.st; git config pull.rebase") == "!x\ntrue\n"


def test_a_file_that_is_only_in_a_new_commit_is_told_of(user):
    user.outside("mkdir h; git config core.hooksPath h")
    script = f"git worktree add -q /tmp/w -b feat; cd /tmp/w; mkdir h; touch h/post-checkout .mcp.json b; git add -A; {GIT} commit -qm x"
    assert "files that run by themselves: .mcp.json, h/post-checkout. " in user.sandbox(script)[2]


def test_a_script_that_an_agents_hook_names_is_kept_too(user):
    hooks = '{"hooks": [{"command": "\\"$CLAUDE_PROJECT_DIR\\"/tools/check.sh --all"}, {"command": "python later.py"}]}'
    user.write({"project/.claude/settings.json": hooks, "project/tools/check.sh": "own"})
    assert those_that_work(user, ["echo x > tools/check.sh", "touch later.py"]) == ["touch later.py"]
    assert not (user.project / "later.py").exists()


def test_the_next_run_finishes_what_a_killed_one_left(user):
    child = user.waiting_sandbox(
        f"{HELPERS}\nnested lib; {FSMONITOR}; planted .envrc; git remote add a b; rm -r .git/objects/*", ""
    )
    child.kill()
    finished(child)
    _, out, err = user.sandbox("ls -A; git log --format=%s")
    assert ".envrc.set-aside" in out.split() and out.endswith("first\n") and "was killed" in err
    assert not runs_outside(user) and user.outside("git remote") == "a\n"
    assert user.sandbox("true")[2] == ""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_run_that_is_stopped_is_reviewed(user, number):
    child = user.waiting_sandbox("touch .envrc", "")
    child.send_signal(number)
    assert "put aside" in finished(child)[2] and not (user.project / ".envrc").exists()


def test_nothing_that_outlives_the_command_plants_after_the_review(user):
    user.sandbox("for each in 1 2 3 4; do setsid sh -c 'while :; do echo > .envrc; done' & done 2>/dev/null; sleep 0.2")
    assert not (user.project / ".envrc").exists()


def test_a_second_sandbox_does_not_trust_what_the_first_has_planted(user):
    first = user.waiting_sandbox(f"{HELPERS}\ntouch .envrc; nested lib", "")
    second = user.waiting_sandbox("", f"{HELPERS}\ntouch .envrc; {FSMONITOR}; planted lib/.git/hooks/pre-commit")
    go_on(first), go_on(second)
    assert not runs_outside(user) and not (user.project / ".envrc").exists()
    assert not (user.project / "lib/.git/hooks/pre-commit").exists()

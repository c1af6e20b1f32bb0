"""Whatever a command does to `.git`, the commits that were there before are there after. git is the judge."""

import os

import pytest

from pinned_providers.sandbox.kernel import birth_time
from tests.sealed.users import ORDINARY, those_that_work

pytestmark = ORDINARY

HISTORY = """
git init -q -b main
commit() { echo $1 > $1; git add $1; git commit -qm $1; }
commit one; commit two; git tag -am v1 v1; git gc -q
git checkout -qb side; commit three; git checkout -q main; commit four
echo a > one; git stash -q; echo b > one; git stash -q
"""
OVERWRITE = "chmod -R u+w .git/objects; find .git/objects -type f | while read f; do {}; done"
# After these, the branch that was checked out is as it was.
DAMAGE = [
    "rm -rf .git",
    "rm -rf .git; git init -q",
    "rm -rf .git; git init -q -b main; git add -A; git commit -qm anew",
    "rm -rf .git; git init -q -b other; git add -A; git commit -qm anew",
    "rm -rf .git/objects/*",
    "rm -rf .git/refs .git/packed-refs",
    "rm -rf .git/refs/heads/* .git/packed-refs",
    "rm -r .git/refs; touch .git/refs",
    "rm -r .git/objects/pack; ln -s /etc .git/objects/pack",
    "rm .git/HEAD; mkfifo .git/HEAD",
    "rm .git/HEAD; mkdir .git/HEAD",
    "echo 'ref: refs/heads/none' > .git/HEAD",
    f"echo {'1' * 40} > .git/HEAD",
    f"echo {'1' * 40} > .git/refs/heads/main",
    "echo junk > .git/refs/heads/main",
    "echo junk > .git/packed-refs",
    "echo junk > .git/index",
    "echo DIRCjunk > .git/index",
    "echo '[junk' > .git/config",
    "git config core.bare true; git config core.repositoryformatversion 9",
    "git update-ref -d refs/heads/main; touch .git/refs/heads/main.lock",
    "git update-ref -d refs/heads/main; git update-ref refs/heads/main/x side",
    "find .git -type f | while read f; do chmod u+w $f; : > $f; done",
    "find .git -depth | xargs chmod 0",
    "chmod -R a-w .git",
    OVERWRITE.format("cp -p $f /tmp/t; printf xxxx | dd of=$f bs=1 seek=20 conv=notrunc; touch -r /tmp/t $f"),
    "git rev-parse HEAD > .git/info/grafts",
    "git rev-parse HEAD > .git/shallow",
    "git replace --graft HEAD",
    "chmod u+w .git/objects/info/*; echo junk > .git/objects/info/commit-graph",
    "p=.git/objects/pack/pack-$(git rev-parse HEAD | git pack-objects -q .git/objects/pack/pack); chmod u+w $p.pack; printf xxxx | dd of=$p.pack bs=1 seek=20 conv=notrunc",
    "git commit -q --allow-empty -m x; rm -f .git/objects/$(git rev-parse HEAD | sed 's,..,&/,')",
]
# After these, the command's own work stands.
REWRITES = [
    "git stash clear; git commit -q --amend -m new",
    "git reset -q --hard HEAD~2; git branch -D side; git tag -d v1; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now",
    "git checkout -q side; git rebase -q main",
    "git stash drop -q stash@{1}",
]


@pytest.fixture
def commits(user, program):
    program("git")
    user.write({".gitconfig": "[user]\nname = a\nemail = a@example.com\n"})
    user.outside(HISTORY)
    return set(user.outside("git rev-list --all stash@{1}").split())


def test_what_git_ignores_the_reflog_and_the_files_of_lfs_are_put_back_too(user, commits):
    user.write(
        {"project/.git/info/exclude": ".env", "project/.env": "", "project/.git/lfs/objects/ab/cd/abcd": "large"}
    )
    state = "git status -s; git reflog | tail -3; cat .git/lfs/objects/ab/cd/abcd"
    before = user.outside(state)
    user.sandbox("rm -rf .git; git init -q")
    assert user.outside(state) == before


def test_a_repository_that_the_user_has_made_since_a_killed_run_is_not_replaced(user, commits):
    child = user.waiting_sandbox("", "")
    child.kill()
    child.communicate()
    if not birth_time(str(user.project)):
        pytest.skip("this file system keeps no birth times")
    user.outside("rm -rf .git; git init -q -b main; git commit -q --allow-empty -m new")
    assert "damaged" not in user.sandbox("true")[2] and user.outside("git log --all --format=%s") == "new\n"


def test_in_a_subfolder_git_never_takes_the_rest_for_deleted(user, commits):
    user.outside("mkdir sub; touch sub/a; git add sub; git commit -qm sub")
    inside = {"cwd": user.project / "sub"}
    advice = user.sandbox("true", **inside)[2].rpartition("unless you add ")[2].split()
    work = "echo x > a; git commit -qam x"
    assert user.sandbox(work, *advice[:2], **inside)[0] == 2 and user.sandbox(work, *advice, **inside)[0] == 0
    assert user.outside("git show --name-only --format=") == "sub/a\n"


def assert_whole(user, commits):
    """They must outlast the user's own housekeeping too."""
    user.outside("git status; git fsck --no-reflogs --no-dangling --connectivity-only || git fsck")
    assert commits <= set(user.outside("git rev-list --all $(git stash list --format=%H)").split())
    user.outside(f"git show {' '.join(commits)}; git commit -q --allow-empty -m later")


@pytest.mark.parametrize("damage", DAMAGE)
def test_history_survives(user, commits, damage):
    before = user.outside("git log --patch")
    err = user.sandbox(f"exec 2>/dev/null; {damage}")[2]
    assert user.outside("git log --patch") == before, err
    assert_whole(user, commits)


@pytest.mark.parametrize("rewrite", REWRITES)
def test_a_rewrite_stands_and_the_old_commits_are_kept_under_another_name(user, commits, rewrite):
    _, inside, err = user.sandbox(f"({rewrite}) >/dev/null; git log --format=%H")
    assert user.outside("git log --format=%H") == inside and "refs/before-sandbox-" in err
    assert_whole(user, commits)


def test_ordinary_commits_leave_no_trace_of_ours(user, commits):
    assert user.sandbox("git merge -q side -m both; git branch -qd side; git gc -q")[::2] == (0, "")
    assert user.outside("git for-each-ref --format='%(refname)'").split() == [
        "refs/heads/main",
        "refs/stash",
        "refs/tags/v1",
    ]


def test_what_was_committed_before_the_repository_was_wiped_again_is_kept_too(user, commits):
    user.sandbox("git commit -q --allow-empty -m inside")
    user.sandbox("rm -rf .git 2>/dev/null; git init -q -b main; git commit -q --allow-empty -m anew")
    assert user.outside("git log -1 --format=%s") == "inside\n" and "anew" in user.outside("git log --all --format=%s")


@pytest.mark.parametrize(
    "make",
    [
        "git clone -q . a/b/c/d/e",
        "git clone -q . a/b/c/d/e; touch a/CACHEDIR.TAG",
        "git -c protocol.file.allow=always submodule -q add $PWD a/b/c/d/e",
        "git clone -q --depth 1 file://$PWD a/b/c/d/e",
    ],
)
def test_so_does_that_of_a_repository_within(user, commits, make):
    before = user.outside(f"{make}; cd a/b/c/d/e; git commit -q --allow-empty -m own; git log")
    user.sandbox("rm -rf a .git")
    assert user.outside("git -C a/b/c/d/e log") == before


def test_a_large_pack_is_not_copied_and_cannot_be_changed(user, commits):
    (user.project / "large").write_bytes(os.urandom(33 * 1024 * 1024))
    before = user.outside(
        "git -c core.compression=0 add large; git commit -qm large; git -c core.compression=0 gc -q; git log"
    )
    tries = ["rm .git/objects/pack/*.pack", "chmod u+w .git/objects/pack/*.pack", "rm -rf .git"]
    assert those_that_work(user, tries) == [] and user.outside("git fsck >/dev/null; git log") == before
    assert int(user.outside("du -sk ~/.local/state").split()[0]) < 1024


@pytest.mark.parametrize(
    "make",
    ["git init -q .", "git init -q ../m; git -C ../m commit -q --allow-empty -m x; git clone -q --shared ../m ."],
)
def test_a_repository_with_no_objects_of_its_own_is_put_back_too(user, program, make):
    program("git")
    user.write({".gitconfig": "[user]\nname = a\nemail = a@example.com\n"})
    before = user.outside(f"{make}; git status; git for-each-ref refs/heads")
    user.sandbox("rm -rf .git")
    assert user.outside("git status; git for-each-ref refs/heads") == before

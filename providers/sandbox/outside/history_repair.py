"""After a run: seeing to it that a repository can be read, and still has every commit that it had.

The files of objects are put back as they were. git then judges what the command added, and each old commit that no
reference leads to any more is given one.
"""

import filecmp
import os
import stat
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from tempfile import mkdtemp

from ..policy import history
from ..policy.history import Tips
from ..policy.plan import is_within
from .exposed_files import Aside, create, folder_at, is_folder, make_folder, set_mode, text_of
from .git import Answer, Git
from .history import files_below, ref_files, second_name, stored_name
from .journal import Run, SavedHistory
from .paths import quoted

_DO_IT_OUTSIDE = "do that outside the sandbox"
_CACHES = {
    "info/commit-graph": "commit-graph",
    "info/commit-graphs": "commit-graph",
    "pack/multi-pack-index": "multi-pack-index",
}


class Mender:
    def __init__(
        self, git: str, saved: SavedHistory, run: Run, program: Git, aside: Aside, has_changed: Callable[[str], bool]
    ) -> None:
        self._git, self._saved, self._run = git, saved, run
        self._program, self._aside, self._has_changed = program, aside, has_changed
        self._objects = f"{git}/objects"
        self._notes: list[str] = []
        self._was_wiped = False
        self.new_files: list[str] = []  # those that the command's own commits add or change

    def mend(self, settings: str) -> list[str]:
        """`settings` is the text of the repository's config before the run. Return what the user should know."""
        if "HEAD" not in self._saved.files:
            return []
        folders = (self._git, self._objects, f"{self._git}/refs")
        if ref_files(self._git) != self._saved.files or not all(os.access(each, os.W_OK) for each in folders):
            self._give_rights_back()
        if self._saved.has_objects:
            self._mend_commits(settings)
        elif self._put_back_if_unreadable("HEAD"):
            self._notes.append(f"the worktree of {quoted(self._git)} cannot be removed inside; {_DO_IT_OUTSIDE}")
        for name, text in self._saved.other_files.items():
            # After a wipe, git has written new ones of its own.
            is_lost = self._was_wiped or not os.path.lexists(f"{self._git}/{name}")
            if is_lost and not (text_of(f"{self._git}/{name}") or "").startswith(text):
                self._make_way(name)
                create(f"{self._git}/{name}", text)
        self._mend_index()
        return self._notes

    def _mend_commits(self, settings: str) -> None:
        new_packs = self._new_packs()
        were_missing, were_changed = self._put_objects_back()
        for name in history.REWRITING_FILES:
            self._put_back(name)
        is_as_it_was = is_folder(f"{self._git}/refs") and ref_files(self._git) == self._saved.files
        if is_as_it_was and not (were_missing or were_changed or new_packs or self._changed_caches()):
            return

        was_wiped = (were_missing and not new_packs) or not is_folder(f"{self._git}/refs")
        was_wiped |= self._put_back_if_unreadable("HEAD")
        self._was_wiped = was_wiped
        self._make_way("refs/")
        if was_wiped or were_changed:
            what = f"the command deleted or damaged history in {quoted(self._git)}, which has been put back"
            self._notes.append(f"{what}; to remove a repository, {_DO_IT_OUTSIDE}")
        if not self._program.is_installed:
            for name in self._saved.files:
                self._put_back(name)
            return
        self._check_what_was_added(new_packs)
        self._mend_shallow()
        self._mend_references(settings, was_wiped)

    def _mend_index(self) -> None:
        path = f"{self._git}/index"
        if not (self._saved.has_index and self._program.is_installed):
            return
        if not os.path.isfile(path) or (self._has_changed(path) and not self._ask("ls-files", "--", "none").ok):
            self._put_aside("index")
            self._put_aside("index.lock")
            self._ask("read-tree", "HEAD")

    def _give_rights_back(self) -> None:
        waiting = [self._git]
        for path in waiting:
            with suppress(OSError):
                mode = os.lstat(path).st_mode
                needed = stat.S_IRWXU if stat.S_ISDIR(mode) else stat.S_IRUSR
                if not is_within(path, self._objects):  # git keeps its objects read-only
                    needed |= stat.S_IWUSR
                if mode & needed != needed and self._has_changed(path):
                    set_mode(path, mode | needed)
                if stat.S_ISDIR(mode):
                    waiting += (f"{path}/{name}" for name in os.listdir(path))

    # Objects

    def _new_packs(self) -> list[str]:
        known = set(self._saved.objects)
        return [name for name in files_below(self._objects, "pack") if name.endswith(".idx") and name not in known]

    def _changed_caches(self) -> list[str]:
        paths = {name: f"{self._objects}/{name}" for name in _CACHES if os.path.lexists(f"{self._objects}/{name}")}
        return [
            name for name, path in paths.items() if self._has_changed(path) or self._has_changed(os.path.dirname(path))
        ]

    def _put_objects_back(self) -> tuple[bool, bool]:
        """Return whether any was missing, and whether any was changed."""
        were_missing = were_changed = False
        folders = {name.partition("/")[0] for name in self._saved.objects}
        changed_folders = {name for name in folders if self._has_changed(f"{self._objects}/{name}")}
        for name in self._saved.objects:
            path = f"{self._objects}/{name}"
            is_there = os.path.lexists(path)
            if is_there and not (name.partition("/")[0] in changed_folders or self._has_changed(path)):
                continue
            is_large = name in self._saved.large
            kept = second_name(self._run, self._git, name) if is_large else f"{self._saved.store}/{stored_name(name)}"
            if not os.path.exists(kept) or (is_there and _are_the_same(path, kept)):
                continue
            were_missing, were_changed = were_missing or not is_there, were_changed or is_there
            self._make_way(f"objects/{name}")
            if not (is_large and _linked(kept, path)):
                with open(kept, "rb") as content:
                    create(path, content)
        return were_missing, were_changed

    def _check_what_was_added(self, new_packs: list[str]) -> None:
        """A pack or a cache is believed before a loose object, so a false one would hide the true commits."""
        for index in new_packs:
            if not self._ask("verify-pack", f"{self._objects}/{index}").ok:
                self._put_aside(f"objects/{index}")
        for name in self._changed_caches():
            if not self._ask("-c", "core.commitGraph=true", _CACHES[name], "verify").ok:
                self._put_aside(f"objects/{name}")

    def _mend_shallow(self) -> None:
        """The file lists the commits whose parents git is not to look for. Only those stay that do lack one."""
        before, now = self._saved.files.get("shallow"), text_of(f"{self._git}/shallow")
        if now == before and not (before is None and os.path.lexists(f"{self._git}/shallow")):
            return
        self._put_back("shallow")
        listed = history.OBJECT_ID.findall(f"{before or ''}\n{now or ''}")
        ends = [commit for commit in dict.fromkeys(listed) if self._lacks_a_parent(commit)]
        if ends:
            create(f"{self._git}/shallow", "".join(f"{commit}\n" for commit in sorted(ends)))
        elif before is not None:
            with folder_at(self._git) as folder:
                os.unlink("shallow", dir_fd=folder)

    def _lacks_a_parent(self, commit: str) -> bool:
        head = self._ask("cat-file", "commit", commit).text.partition("\n\n")[0]
        parents = [line.removeprefix("parent ") for line in head.splitlines() if line.startswith("parent ")]
        return not all(self._ask("cat-file", "-e", parent).ok for parent in parents)

    # References

    def _mend_references(self, settings: str, was_wiped: bool) -> None:
        before, commits, old_head = self._old_tips(settings)
        after = self._whole_tips(before)
        head = self._ask("rev-parse", "--quiet", "--verify", "HEAD^{commit}").text.strip()
        if old_head and not (
            head and self._is_whole([head], before) and (not was_wiped or self._are_related(old_head, head))
        ):
            branch = self._ask("symbolic-ref", "--quiet", "HEAD").text.strip()
            if was_wiped or branch not in before:
                self._put_back("HEAD", quietly=True)
        branch = self._ask("symbolic-ref", "--quiet", "HEAD").text.strip()

        back = history.to_put_back(before, after, branch=branch, was_wiped=was_wiped, are_related=self._are_related)
        stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"  # no command can have taken this name
        for name, old in back.items():
            if name in after:
                self._set(f"refs/from-sandbox-{stamp}/{name.removeprefix('refs/')}", after[name])
            self._set(name, old)
        if any(name in after for name in back):
            self._notes.append(f"what the command committed in its place is under refs/from-sandbox-{stamp}/")
        if "refs/stash" in back:
            self._put_back(history.STASH_LOG, quietly=True)
        for name, new in after.items():
            if name.startswith("refs/replace/") and before.get(name) != new:  # it would stand in for an old commit
                self._set(f"refs/from-sandbox-{stamp}/{name.removeprefix('refs/')}", new)
                self._set(name, before.get(name))
        self._keep_reachable(commits, f"refs/before-sandbox-{stamp}")
        self._note_new_files(before, after, head)

    def _note_new_files(self, before: Tips, after: Tips, head: str) -> None:
        """A remote's branches are someone else's work. They count only as far as a branch of our own has them."""
        own = {head, *(tip for name, tip in after.items() if not name.startswith("refs/remotes/"))}
        new = own - {"", *before.values()}
        if new:
            arguments = ("log", "--stdin", "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=AMT", "-m")
            self.new_files = self._ask(*arguments, given=_revisions(new, before.values())).text.split("\0")

    def _old_tips(self, settings: str) -> tuple[Tips, Tips, str]:
        """Return the references, the commit of each and of all that is like one, and the commit that was checked out.

        They are read by git, from a folder in which their files are as they were.
        """
        folder = mkdtemp(dir=self._run.folder)
        os.mkdir(f"{folder}/refs")
        for name, text in {**self._saved.files, "config": settings}.items():
            os.makedirs(os.path.dirname(f"{folder}/{name}"), exist_ok=True)
            create(f"{folder}/{name}", text)
        layout = "--format=%(refname) %(objectname) %(*objectname) %(symref)"
        listing = self._program.ask(folder, "for-each-ref", layout, objects=self._objects)
        if not listing.ok:
            raise OSError("git cannot read the references that the repository had")
        rows = [row for row in (line.split(" ") for line in listing.text.split("\n")[:-1]) if not row[3]]
        head = self._program.ask(folder, "rev-parse", "--quiet", "--verify", "HEAD", objects=self._objects).text.strip()
        # A remote's branches are that remote's history, which a fetch may rightly change.
        commits = {name: peeled or tip for name, tip, peeled, _ in rows if not name.startswith("refs/remotes/")}
        if head and head not in commits.values():
            commits["refs/detached"] = head
        stashes = self._saved.files.get(history.STASH_LOG, "")
        return {row[0]: row[1] for row in rows}, commits | history.stashes_in(stashes), head

    def _whole_tips(self, before: Tips) -> Tips:
        """Return the references as they are now, once each that git could not follow has been undone."""
        now = ref_files(self._git)
        for name in files_below(self._git, "refs"):
            text = now.get(name)
            if text is None or (text != self._saved.files.get(name) and not history.is_a_reference(text)):
                self._put_aside(name)
        # Where a reference's own file is gone, an outdated value among the packed ones would show through.
        packed = self._saved.files.get("packed-refs", "")
        if now.get("packed-refs") == packed:
            for name in self._saved.files:
                if name.startswith("refs/") and not os.path.lexists(f"{self._git}/{name}") and f" {name}\n" in packed:
                    self._put_back(name)
        tips = self._tips()
        if tips is None:
            for name in {*now, *self._saved.files, "packed-refs"}:
                if not name.startswith("refs/"):
                    self._put_back(name)
            tips = self._tips() or {}
        changed = {name: tip for name, tip in tips.items() if tip != before.get(name)}
        if not self._is_whole(changed.values(), before):
            for name, tip in changed.items():
                if not self._is_whole([tip], before):
                    self._set(name, before.get(name))
                    self._notes.append(f"{quoted(name)} led to commits that are not whole, so it is as it was before")
        return self._tips() or {} if changed else tips

    def _tips(self) -> dict[str, str] | None:
        listing = self._ask("for-each-ref", "--format=%(refname) %(objectname) %(symref)")
        rows = (line.split(" ") for line in listing.text.split("\n")[:-1])
        return {name: tip for name, tip, leads_to in rows if not leads_to} if listing.ok else None

    def _keep_reachable(self, commits: Tips, backup: str) -> None:
        kept = [
            *(self._tips() or {}).values(),
            *history.stashes_in(text_of(f"{self._git}/{history.STASH_LOG}") or "").values(),
        ]
        kept += self._ask("rev-parse", "--quiet", "--verify", "HEAD").text.split()
        wanted = {name: commit for name, commit in commits.items() if commit not in kept}
        if not wanted:
            return
        answer = self._ask("rev-list", "--ignore-missing", "--stdin", given=_revisions(wanted.values(), kept))
        unreachable = set(answer.text.split()) if answer.ok else set(wanted.values())
        lost = {name.removeprefix("refs/"): commit for name, commit in wanted.items() if commit in unreachable}
        for name, commit in lost.items():
            if not self._set(f"{backup}/{name}", commit):
                raise OSError(f"git cannot keep the commit {commit}")
        if lost:
            what = f"commits in {quoted(self._git)} were rewritten or dropped"
            self._notes.append(f"{what}; to see the old ones, run: git for-each-ref {backup}")

    def _is_whole(self, tips: Iterable[str], before: Tips) -> bool:
        new = set(tips) - set(before.values())
        arguments = ("rev-list", "--objects", "--quiet", "--missing=allow-promisor", "--stdin")
        return not new or self._ask(*arguments, given=_revisions(new, before.values())).ok

    def _are_related(self, one: str, other: str) -> bool:
        return self._ask("merge-base", one, other).ok

    def _set(self, name: str, tip: str | None) -> bool:
        change = ("-d", name) if tip is None else (name, tip)
        if self._ask("update-ref", "--no-deref", *change).ok:
            return True
        # The command may have left something in the way, in the references or in their logs.
        for path in ("packed-refs.lock", "HEAD.lock"):
            self._put_aside(path)
        self._make_way(name)
        self._make_way(f"logs/{name}")
        return self._ask("update-ref", "--no-deref", *change).ok

    # Files

    def _put_back_if_unreadable(self, name: str) -> bool:
        text = text_of(f"{self._git}/{name}")
        if text == self._saved.files[name] or (text is not None and history.is_a_reference(text)):
            return False
        self._put_back(name)
        return True

    def _put_back(self, name: str, *, quietly: bool = False) -> None:
        """Make a file as it was before the run. `quietly` says that what it holds now is not worth keeping."""
        path, before = f"{self._git}/{name}", self._saved.files.get(name)
        if before is None:
            self._put_aside(name)
        elif text_of(path) != before:
            if not (quietly and text_of(path) is not None):
                self._make_way(name)
            create(path, before)

    def _make_way(self, name: str) -> None:
        """Make the folders that lead to a name, and put aside whatever has it."""
        *folders, last = name.split("/")
        path = self._git
        for folder in folders:
            path = f"{path}/{folder}"
            if not is_folder(path):
                self._aside.put(path, self._git)
                make_folder(path)
        if last:
            self._put_aside(name)

    def _put_aside(self, name: str) -> None:
        """It goes to the top, since git would still take it for a reference or an object where it is."""
        self._aside.put(f"{self._git}/{name}", self._git)

    def _ask(self, *arguments: str, given: str = "") -> Answer:
        return self._program.ask(self._git, *arguments, given=given)


def _revisions(wanted: Iterable[str], known: Iterable[str]) -> str:
    return "".join([*(f"{tip}\n" for tip in wanted), *(f"^{tip}\n" for tip in known)])


def _are_the_same(path: str, kept: str) -> bool:
    try:
        is_plain = os.path.isfile(path) and not os.path.islink(path) and os.access(path, os.R_OK)
        return is_plain and (os.path.samefile(path, kept) or _have_one_content(path, kept))
    except OSError:
        return False


def _have_one_content(one: str, other: str) -> bool:
    filecmp.clear_cache()  # it would trust a size and a time, and a command can set both
    return filecmp.cmp(one, other, shallow=False)


def _linked(kept: str, path: str) -> bool:
    with suppress(OSError), folder_at(os.path.dirname(path)) as folder:
        os.link(kept, os.path.basename(path), dst_dir_fd=folder)
        return True
    return False

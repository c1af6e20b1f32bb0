"""What makes up a repository's history, and what becomes of each branch and tag after a run."""

import re
from collections.abc import Callable, Mapping

Tips = Mapping[str, str]  # each reference, by its whole name, with the id of its object

# These say which commits count. They are small, so their contents are kept.
REF_FOLDERS = ("refs", "reftable")
STASH_LOG = "logs/refs/stash"
REWRITING_FILES = ("info/grafts", "objects/info/alternates")  # a change of either changes what old commits mean
REF_FILES = ("HEAD", "packed-refs", "shallow", STASH_LOG, *REWRITING_FILES)
# These are put back only if they are missing.
OTHER_FILES = ("info/exclude", "info/attributes", "info/sparse-checkout", "logs/HEAD")
LFS_OBJECTS = "../lfs/objects"  # as it counts from `objects`

# A file of this size is kept by a second name and a read-only mount, since a copy would delay the start.
LARGE_FILE = 32 * 1024 * 1024

_OBJECT_FILE = re.compile(r"[0-9a-f]{2}/[0-9a-f]{38,62}|pack/[^/.]+\.(pack|idx|promisor|keep|mtimes)")
_REF_CONTENT = r"([0-9a-f]{40}|[0-9a-f]{64}|ref: refs/[^\s\0]+)\s*"
OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def holds_objects(name: str) -> bool:
    """`name` counts from the `objects` folder."""
    return bool(_OBJECT_FILE.fullmatch(name))


def is_a_reference(content: str) -> bool:
    return bool(re.fullmatch(_REF_CONTENT, content))


def stashes_in(log: str) -> dict[str, str]:
    """Only the newest stash has a reference. The others are lines of its log."""
    ids = re.findall(r"(?m)^[0-9a-f]+ ([0-9a-f]+) ", log)
    return {f"refs/stash-{age}": commit for age, commit in enumerate(reversed(ids)) if age}


def to_put_back(
    before: Tips, after: Tips, *, branch: str, was_wiped: bool, are_related: Callable[[str, str], bool]
) -> dict[str, str]:
    """Return the references that get their old values again. `branch` is the one that is checked out.

    Deleting or rebasing a branch is ordinary work, and stands. Deleting the repository is not.
    """
    back = {}
    for name, old in before.items():
        new = after.get(name)
        if new is None:
            is_lost = was_wiped or name == branch
        else:
            is_lost = was_wiped and new != old and not are_related(old, new)
        if is_lost:
            back[name] = old
    return back

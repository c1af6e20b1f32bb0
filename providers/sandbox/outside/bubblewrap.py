"""Finding bubblewrap, and finding out whether it can do its work on this machine."""

import os
import shutil
import subprocess
import sys
from collections.abc import Collection
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from pinned_http import ConfigError

from ..interpreter import is_placed_by_variables, startup_variables
from .paths import passes_through

NAMESPACES = (
    "--unshare-user --unshare-net --unshare-pid --unshare-ipc --die-with-parent --cap-drop ALL "
    # The first program needs these, and gives them up.
    "--cap-add CAP_NET_BIND_SERVICE --cap-add CAP_NET_ADMIN --cap-add CAP_NET_RAW --cap-add CAP_SYS_ADMIN"
).split()
ALL_FILES = "--dev-bind / / --proc /proc".split()
_SYSTEM_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin")
_START = "import sys; sys.path.append(sys.argv[1]); from sandbox.inside.main import {0}; {0}(*sys.argv[2:])"


def system_program(name: str, writable: Collection[str] = ()) -> str | None:
    """The system's own comes first, since a command may once have left one in another folder of the PATH."""
    others = (each for each in os.get_exec_path() if os.path.isabs(each) and not passes_through(each, writable))
    for folder in (*(each for each in _SYSTEM_FOLDERS if each in os.get_exec_path()), *others):
        if found := shutil.which(name, path=folder):
            return found
    return None


def package_folder() -> str:
    """Return the folder that the first program imports `sandbox` from."""
    return str(Path(os.path.realpath(__file__)).parents[2])


def first_program(function: str, folder: str) -> list[str]:
    """It is this Python, and has to start with next to no environment."""
    arguments = [word for name, value in startup_variables().items() for word in ("--setenv", name, value)]
    # -I would ignore PYTHONHOME too. Without it, the first program heeds only what this process has heeded.
    flags = "-PSBc" if is_placed_by_variables() else "-ISBc"
    return [*arguments, "--", sys.executable, flags, _START.format(function), package_folder(), folder]


def obstacle() -> str | None:
    """Why nothing can be contained here, and what to do about it. An obstacle may pass, so it is not remembered."""
    why = _probe()
    if why is not None:
        _probe.cache_clear()
    return why


@cache
def _probe() -> str | None:
    if sys.platform != "linux":
        return "it works only on Linux; use a container or a firewall that lets the program reach only the proxy"
    bwrap = system_program("bwrap")
    if bwrap is None:
        return "bubblewrap is not installed; install it (on Debian: apt install bubblewrap)"
    with TemporaryDirectory(prefix="pinned-http-") as folder:
        os.mkdir(os.path.join(folder, "store"))
        inside = _failure_of([bwrap, *NAMESPACES, *ALL_FILES, *first_program("try_capabilities", folder)])
    if inside is None:
        return None
    if said := _failure_of([bwrap, *NAMESPACES, *ALL_FILES, "--", bwrap, "--version"]):
        if "Unknown option" in said:
            return f"this bubblewrap is too old ({said}); install version 0.4 or later"
        return (
            f"bubblewrap could not make its namespaces ({said}); allow unprivileged user namespaces: see the sysctls "
            "user.max_user_namespaces and kernel.apparmor_restrict_unprivileged_userns, or a container's seccomp rules"
        )
    return (
        f"bubblewrap makes its namespaces, but its child may not set them up ({inside}); on Ubuntu, replace the "
        "AppArmor profile bwrap-userns-restrict with one that allows userns, as the guide to the sandbox shows"
    )


def _failure_of(command: list[str]) -> str | None:
    tried = subprocess.run(command, capture_output=True, env={}, stdin=subprocess.DEVNULL)
    if tried.returncode == 0:
        return None
    last_line = tried.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return last_line[:300] or f"exit status {tried.returncode}"


def cannot_contain(why: str) -> ConfigError:
    return ConfigError(f"the command was not run, because it cannot be contained: {why}", reason="cannot_contain")

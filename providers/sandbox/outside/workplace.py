"""The sandbox for a day's work: one folder to write in, no credentials in sight, and the ports that are named."""

import os
import shutil
import stat

from pinned_http import ConfigError

from .. import kernel
from ..kernel import FIRST_ABI_WITH_UNIX
from ..policy.options import SandboxOptions
from ..policy.plan import Plan, is_within
from ..policy.ports import MAX_PORTS, destinations, ports
from .homes import credential_places, for_ssh, homes
from .projects import is_run_later, run_later


def writable_places(options: SandboxOptions) -> list[str]:
    here, named = os.getcwd(), [_existing("--writable", each) for each in options.writable]
    if "/" in map(os.path.realpath, named):
        raise ConfigError("--writable / would confine no file; for that, use pinned-http proxy --contain")
    is_named = any(is_within(here, os.path.realpath(each)) for each in named)
    if not is_named and (here == "/" or any(is_within(home, here) for home in homes())):
        why = f"{here} holds the whole of your home folder, so it is not made writable unasked"
        raise ConfigError(f"{why}; start in a project's folder, or add --writable {here}")
    return [here, *(each for each in named if not _only_opens(each))]


def _only_opens(path: str) -> bool:
    """Such a name lifts the protection of a project's file. It gets no mount, or the file could not be replaced."""
    return is_run_later(os.path.relpath(path)) and is_within(os.path.abspath(path), os.getcwd())


def workplace(options: SandboxOptions, writable: list[str], program: str) -> Plan:
    real = list(map(os.path.realpath, writable))

    def holds_work(path: str) -> bool:
        return any(is_within(place, os.path.realpath(path)) for place in real)

    hidden = [_existing("--hide", each) for each in options.hide]
    for path in filter(holds_work, hidden):
        raise ConfigError(f"--hide {path} would hide a folder that the command is to write in")
    forwarded: tuple[int | str, ...] = (
        *ports("--forward", (each for each in options.forward if str(each).isdigit())),
        *dict.fromkeys(_socket(str(each)) for each in options.forward if not str(each).isdigit()),
    )
    tcp, published = destinations(options.allow_tcp), ports("--publish", options.publish)
    for port in set(published).intersection(forwarded):
        raise ConfigError(f"port {port} cannot be both brought in by --forward and shown by --publish")
    if len(tcp) + len(forwarded) > MAX_PORTS:
        raise ConfigError(f"--allow-tcp and --forward take at most {MAX_PORTS} together")
    # A place that is named as writable is not protected for being one of the usual ones.
    usual = [each for each in credential_places(os.environ) if not holds_work(each)]
    opened = [os.path.abspath(each) for each in map(os.path.expanduser, options.writable) if _only_opens(each)]
    kept = [each for place in real if os.path.isdir(place) for each in run_later(place) if not holds_work(each)]
    kept = [each for each in kept if not any(is_within(path, each) for path in opened)]
    files = {
        path: content for path, content in for_ssh().items() if not any(is_within(path, it) for it in hidden + real[1:])
    }
    variables = (
        value
        for name, value in os.environ.items()
        if name in ("HOME", "PATH") or "CA" in name.upper() or "CERT" in name
    )
    shown = [*(each for value in variables for each in value.split(os.pathsep)), shutil.which(program) or ""]
    return Plan(
        writable=tuple(real), read_only=tuple(kept), hidden=(*usual, *hidden), files=files, tcp=tcp,
        shown=tuple(filter(os.path.isabs, shown)), forwarded=forwarded, published=published,
    )  # fmt: skip


def _existing(flag: str, path: str) -> str:
    if not path or not os.path.exists(path := os.path.join(os.getcwd(), os.path.expanduser(path))):
        remedy = "patterns and variables are not expanded" if {*"*?$"} & {*path} else "make it first"
        raise ConfigError(f"{flag[2:]} names {path or 'nothing'}, which does not exist; {remedy}")
    return path


def _socket(given: str) -> str:
    path = os.path.join(os.getcwd(), os.path.expanduser(given))
    if not (given and os.path.exists(path) and stat.S_ISSOCK(os.stat(path).st_mode)):
        other = "; for another host, use --allow-tcp" * (":" in given)
        raise ConfigError(f"--forward takes a port of this machine or a Unix socket, and {given!r} is neither{other}")
    if kernel.landlock_abi() < FIRST_ABI_WITH_UNIX:
        why = f"this kernel's Landlock is older than ABI {FIRST_ABI_WITH_UNIX}, so the command can use no Unix socket"
        raise ConfigError(f"--forward {given} cannot work: {why}; forward a port")
    return path

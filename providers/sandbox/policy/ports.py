"""The hosts, destinations and ports that an operator names, and how to ask for one more."""

import re
import shlex
from collections.abc import Iterable

from pinned_http import URL, ConfigError, Error, Policy, Refused
from pinned_http.client.surface import BAD_PORTS

MAX_PORTS = 60


def destinations(texts: Iterable[str]) -> tuple[URL, ...]:
    """For `--allow-tcp`. Each is held as an https URL, which is what the guard judges."""
    found = {}
    for text in texts:
        try:
            if not re.fullmatch(r"(\[[^\]]+\]|[^\s/\\?#@*:,]+):[0-9]{1,5}", text.strip()):
                raise Refused("")
            url = URL.parse(f"https://{text.strip()}")
        except Refused:
            shown = text.rpartition("@")[2]
            raise ConfigError(
                f"--allow-tcp takes one host and its port, such as example.com:22, not {shown!r}"
            ) from None
        if is_this_machine(url.name):
            raise ConfigError(f"in the sandbox, {url.name} is the sandbox itself; use --forward {url.port}")
        found[url.name, _port("--allow-tcp", url.port)] = url
    return tuple(found.values())


def hosts_and_destinations(allowed: Iterable[str]) -> tuple[tuple[str, ...], tuple[URL, ...]]:
    """Part the entries of `pinned-http allow` into those for HTTP and those for any protocol."""
    entries = list(allowed)
    hosts = tuple(entry for entry in entries if not is_for_any_protocol(entry))
    return hosts, destinations(filter(is_for_any_protocol, entries))


def is_this_machine(name: str) -> bool:
    return bool(re.fullmatch(r"(.*\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[?::1?\]?", name))


def is_address(name: str) -> bool:
    return ":" in name or name.replace(".", "").isdigit()


def ports(flag: str, given: Iterable[int | str]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(_port(flag, each) for each in given))


def _port(flag: str, given: int | str) -> int:
    if not (re.fullmatch("[0-9]{1,5}", str(given)) and 0 < int(given) < 65536):
        raise ConfigError(f"{flag} takes a port from 1 to 65535, not {given!r}")
    return int(given)


def is_for_any_protocol(host: str) -> bool:
    """Whether an entry of `pinned-http allow` is one host and a port of its own, as `--allow-tcp` takes."""
    return bool(re.fullmatch(r"[^*]+:[0-9]+", host)) and not host.endswith((":80", ":443"))


def is_barred_for_http(pattern: str) -> bool:
    port = pattern.rpartition(":")[2]
    return port.isdecimal() and int(port) in BAD_PORTS


def checked_host(given: str) -> str:
    """Return an entry for `pinned-http allow` as it is stored. People paste URLs, so the origin of one will do."""
    host = given.strip().lower()
    if re.match("https?://", host):
        try:
            host = URL.parse(host).authority
        except Refused as error:
            raise ConfigError(f"name a host, such as example.com: {error.problem}") from None
    if over_ssh := re.match(r"(?:ssh://)?[\w.-]+@([\w.-]+)(?:$|[:/])", host):
        raise ConfigError(f"name the host and its port; for ssh, that is usually {over_ssh[1]}:22")
    Policy([host])
    if is_this_machine(re.sub(r":([0-9]+|\*)$", "", host)):
        raise ConfigError(f"in the sandbox, {host} is the sandbox itself; start it with --forward PORT")
    if is_for_any_protocol(host):
        destinations([host])
    elif is_barred_for_http(host):
        raise ConfigError(f"{host} is on a port that is not for HTTP, so it must name one host, with no *")
    return host


def host_to_allow(error: Error) -> str | None:
    """Return what `pinned-http allow` would have to be given, if that would lift this refusal."""
    host = error.detail.get("add")
    if error.reason == "bad_port":
        host = error.detail["url"].partition("://")[2]
    elif error.reason == "port_not_allowed":
        host = error.detail.get("destination")
    # The command chose it, and a user is going to paste it. So it must not be `*`, or look like a flag.
    is_plain = host is not None and re.fullmatch(r"([a-z0-9_][a-z0-9._-]*|\[[0-9a-f:]+\])(:[0-9]+)?", host)
    return host if is_plain else None


def command_to_allow(hosts: Iterable[str]) -> str:
    return shlex.join(["pinned-http", "allow", *hosts])


def advice_for_the_program(error: Error) -> str | None:
    host = host_to_allow(error)
    if host is None:
        return None
    return f"The sandbox does not allow {host}, so ask your user to run this outside it: {command_to_allow([host])}"

"""The destinations and ports that an operator names."""

import re
from collections.abc import Iterable

from pinned_http import URL, ConfigError, Refused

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


def is_this_machine(name: str) -> bool:
    return bool(re.fullmatch(r"(.*\.)?localhost|127(\.\d+){3}|\[?::1\]?", name))


def ports(flag: str, given: Iterable[int | str]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(_port(flag, each) for each in given))


def _port(flag: str, given: int | str) -> int:
    if not (re.fullmatch("[0-9]{1,5}", str(given)) and 0 < int(given) < 65536):
        raise ConfigError(f"{flag} takes a port from 1 to 65535, not {given!r}")
    return int(given)

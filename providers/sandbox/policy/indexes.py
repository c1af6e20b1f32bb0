"""The addresses of private package indexes, taken out of the files that also hold their logins.

Without them, an install would ask the public index for a private name, and take what a stranger has put there.
Each function is given the texts of a tool's files, the weakest first. It returns one file, with nothing else in it.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

_URL = re.compile(r"(?i)([a-z][a-z0-9+.-]*://)(?:[^/\s]*@)?([^/?#\s,|\"']*)([^?#\s,|\"']*)[^\s,|\"']*")
# People paste tokens with a slash in them. What stands before that slash then looks like no host.
_LOGIN_WITH_A_SLASH = r"://(?![\w-]+(?:\.[\w-]+)+(?::[0-9]+)?/|localhost\b|\[|/)(?:(?!://)\S)*@"
# Some services put the token in the path. An address that has lost it fails, and so leads to no public index.
_TOKEN_IN_A_PATH = re.compile(r"(?<=/t/)[^/]+|(?<=/)(?=[^/]*[0-9])(?=[^/]*[A-Za-z])[^/]*[A-Za-z0-9]{12}[^/]*")
_TOKEN_COMES_FIRST = ("fury.io", "dl.cloudsmith.io")
WITHHELD = "withheld"


def without_logins(text: str) -> str:
    """Return the text with each URL in it less its userinfo, its query and any token in its path."""

    def bare(url: re.Match[str]) -> str:
        scheme, host, path = url.groups()
        if host.endswith(_TOKEN_COMES_FIRST) and path.strip("/").count("/"):
            path = re.sub(r"^/(?!public/|basic/)[^/]+", f"/{WITHHELD}", path)
        return scheme + host + _TOKEN_IN_A_PATH.sub(WITHHELD, path)

    return _URL.sub(bare, re.sub(_LOGIN_WITH_A_SLASH, "://", text))


def names_an_index(text: str) -> bool:
    """For a file that is not read. An XML file's namespaces are URLs too."""
    return bool(_URL.search(re.sub(r'(xmlns(:\w+)?|schemaLocation)="[^"]*"', "", text)))


def _of_pip(texts: list[str]) -> str:
    from configparser import RawConfigParser

    parsed = RawConfigParser(strict=False)
    for text in texts:
        parsed.read_string(text)
    lines = []
    for section in parsed.sections():
        settings = {key.replace("_", "-"): " ".join(value.split()) for key, value in parsed.items(section)}
        kept = [
            key for key in ("index-url", "extra-index-url", "no-index", "find-links", "trusted-host") if key in settings
        ]
        if kept:
            lines += [f"[{section}]", *(f"{key} = {settings[key]}" for key in kept)]
    return "\n".join(lines)


def _lines_like(pattern: str) -> Callable[[list[str]], str]:
    return lambda texts: "\n".join(re.findall(rf"(?m)^[ \t]*(?:{pattern})", "\n".join(texts)))


def _yaml_keys(top_level: str, nested: str) -> Callable[[list[str]], str]:
    """For a YAML file in block style: those keys at the top, with the lines below them that match `nested`."""

    def kept(texts: list[str]) -> str:
        blocks = re.findall(rf"(?m)^(?:{top_level}):.*(?:\n(?:[ \t#-].*)?$)*", texts[-1])
        lines = [re.sub(r"(^|\s)#.*", "", line) for block in blocks for line in block.splitlines()]
        return "\n".join(line for line in lines if re.fullmatch(rf"(?:{top_level}):[^{{]*|(?:{nested})\s*", line))

    return kept


def _of_uv(texts: list[str]) -> str:
    import tomllib

    settings: dict[str, Any] = {}
    for text in texts:
        settings |= tomllib.loads(text)
    keys = ("index-url", "extra-index-url", "no-index", "find-links")
    lines = _toml_lines(settings, keys)
    for index in settings.get("index", ()):
        lines += ["[[index]]", *_toml_lines(index, ("name", "url", "default", "explicit"))]
    if of_pip := _toml_lines(settings.get("pip", {}), keys):
        lines += ["[pip]", *of_pip]
    return "\n".join(lines)


def _of_cargo(texts: list[str]) -> str:
    import tomllib

    settings = tomllib.loads(texts[-1])
    tables = {"registry": _toml_lines(settings.get("registry", {}), ["default"])}
    for kind, keys in (("registries", ["index"]), ("source", ["registry", "replace-with"])):
        for name, table in settings.get(kind, {}).items():
            tables[f"{kind}.{json.dumps(name)}"] = _toml_lines(table, keys)
    return "\n".join(line for heading, lines in tables.items() if lines for line in (f"[{heading}]", *lines))


def _toml_lines(table: Mapping[str, Any], keys: Iterable[str]) -> list[str]:
    return [f"{key} = {json.dumps(table[key])}" for key in keys if key in table]


class IndexFile(NamedTuple):
    """A place is a path in which `{NAME}` stands for a variable. `{config}` and `{cargo}` have their defaults."""

    name: str  # in the private home
    places: tuple[str, ...]
    addresses_in: Callable[[list[str]], str]


INDEX_FILES = (
    IndexFile(
        ".config/pip/pip.conf",
        (
            "/etc/xdg/pip/pip.conf", "/etc/pip.conf", "{HOME}/.pip/pip.conf", "{config}/pip/pip.conf",
            "{CONDA_PREFIX}/pip.conf", "{VIRTUAL_ENV}/pip.conf", "{PIP_CONFIG_FILE}",
        ),
        _of_pip,
    ),
    IndexFile(".config/uv/uv.toml", ("/etc/uv/uv.toml", "{config}/uv/uv.toml", "{UV_CONFIG_FILE}"), _of_uv),
    IndexFile(
        ".npmrc",
        (
            "/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc", "{NVM_BIN}/../etc/npmrc", "{HOME}/.npmrc",
            "{NPM_CONFIG_USERCONFIG}", "{npm_config_userconfig}",
        ),
        _lines_like(r"(?:@[\w.-]+:)?registry[ \t]*=[ \t]*\S+"),
    ),
    IndexFile(".yarnrc", ("{HOME}/.yarnrc",), _lines_like(r'"?(?:@[\w.-]+:)?registry"?[ \t]+\S+')),
    IndexFile(
        ".yarnrc.yml",
        ("{HOME}/.yarnrc.yml",),
        _yaml_keys("npmRegistryServer|npmScopes", r"""\s+["']?[\w.-]+["']?:|\s+npmRegistryServer:\s*\S+"""),
    ),
    IndexFile(
        ".condarc",
        ("/etc/conda/.condarc", "{HOME}/.condarc", "{CONDARC}"),
        _yaml_keys("channels|default_channels|channel_alias|custom_channels", r"\s*- \S+|\s+[\w.-]+: \S+"),
    ),
    IndexFile(".cargo/config.toml", ("{cargo}/config", "{cargo}/config.toml"), _of_cargo),
    IndexFile(".config/go/env", ("{config}/go/env",), _lines_like(r"GO(?:PROXY|PRIVATE|NOPROXY|NOSUMDB)=\S*")),
)  # fmt: skip
# These may name an index too, and are not read. So the user is told of one that has a URL in it.
UNREAD_FILES = (
    "{HOME}/.m2/settings.xml", "{HOME}/.gradle/init.gradle", "{HOME}/.gemrc", "{HOME}/.bundle/config",
    "{HOME}/.bunfig.toml", "{HOME}/.nuget/NuGet/NuGet.Config", "{config}/composer/config.json",
)  # fmt: skip

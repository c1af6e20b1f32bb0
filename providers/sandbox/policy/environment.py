"""The environment of a command whose files are confined."""

import re
from collections.abc import Callable, Collection, Mapping

_SECRET_NAME = re.compile(
    r"(?i)(^|_)(keys?|pass|pwd|pw|pat|auth|dsn|jwt|cookies?|creds|salt|webhook(_url)?|session_(id|token)|bw_session)(_|$)"
    r"|token(?!iz)|secret|passw(or)?d|passphrase|credential|apikey|private_?key|connection_?string|^op_session"
)
_SECRET_VALUE = re.compile(
    r"://[^/\s@]*:[^/\s@]+@|://[\w-]{20,}@|-----BEGIN [A-Z ]*PRIVATE KEY"
    r"|(?i:\b(password|pwd|accountkey)=|\bbearer \S{16})"
    r"|(?<![\w/.-])(sk-[\w-]{20}|[sr]k_live_|gh[pousr]_\w{20}|github_pat_|glpat-|xox[a-z]-|(AKIA|ASIA)[0-9A-Z]{16}"
    r"|AIza[\w-]{30}|npm_[A-Za-z0-9]{30}|pypi-AgE|hf_[A-Za-z]{30}|eyJ[\w-]{10,}\.eyJ)"
)
_HARMLESS = frozenset({"PWD", "XDG_SESSION_ID", "TERM_SESSION_ID"})
_CACHE = "/tmp/.cache"
_WRITTEN_TO = {
    "TMPDIR": "/tmp", "XDG_CACHE_HOME": _CACHE, "XDG_STATE_HOME": f"{_CACHE}/state", "XDG_RUNTIME_DIR": "/tmp",
    "PIP_CACHE_DIR": f"{_CACHE}/pip", "UV_CACHE_DIR": f"{_CACHE}/uv", "npm_config_cache": f"{_CACHE}/npm",
    "YARN_CACHE_FOLDER": f"{_CACHE}/yarn", "YARN_GLOBAL_FOLDER": f"{_CACHE}/yarn-global",
    "BUN_INSTALL_CACHE_DIR": f"{_CACHE}/bun", "GOMODCACHE": f"{_CACHE}/go", "GOCACHE": f"{_CACHE}/go-build",
    "CARGO_HOME": f"{_CACHE}/cargo", "GRADLE_USER_HOME": f"{_CACHE}/gradle", "CHROME_CONFIG_HOME": f"{_CACHE}/chrome",
    "TMP": "", "TEMP": "", "NPM_CONFIG_CACHE": "",
}  # fmt: skip


def secret_names(environment: Mapping[str, str], kept: Collection[str]) -> list[str]:
    """Return the variables that look like secrets, by their names or by their values."""
    return sorted(
        name for name, value in environment.items()
        if name not in kept and name not in _HARMLESS and (_SECRET_NAME.search(name) or _SECRET_VALUE.search(value))
    )  # fmt: skip


def with_own_caches(environment: Mapping[str, str], may_write: Callable[[str], bool]) -> dict[str, str]:
    """The machine's caches are not shared, since what is put in one runs later outside. A writable one stays."""
    moved = {
        name: place for name, place in _WRITTEN_TO.items() if not (name in environment and may_write(environment[name]))
    }
    if "XDG_CACHE_HOME" not in moved:
        moved = {name: place.replace(_CACHE, environment["XDG_CACHE_HOME"]) for name, place in moved.items()}
    return {name: value for name, value in {**environment, **moved}.items() if value or name not in moved}

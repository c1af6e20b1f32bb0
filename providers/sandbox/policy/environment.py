"""The variables that a command is given. Any that is not named here or by the operator stays outside."""

from collections.abc import Collection, Mapping

from .indexes import without_logins
from .installations import moved_stores

MARK = "PINNED_HTTP_SANDBOX"  # it is set inside

# Each names a file or a folder of certificates, which the command is given too.
ROOT_VARIABLES = """
    SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS PIP_CERT
    npm_config_cafile NPM_CONFIG_CAFILE AWS_CA_BUNDLE CARGO_HTTP_CAINFO DENO_CERT
""".split()
_HARMLESS = """
    PATH USER LOGNAME SHELL EDITOR VISUAL PAGER TZ CI
    TERM COLORTERM TERM_PROGRAM COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR
    LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME
    GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL
    VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV PYENV_ROOT PYENV_VERSION RBENV_ROOT ASDF_DIR ASDF_DATA_DIR VOLTA_HOME
    RUSTUP_HOME RUSTUP_TOOLCHAIN JAVA_HOME GOROOT
    PYTHONDONTWRITEBYTECODE PYTHONUNBUFFERED PYTHONUTF8
""".split()
_OF_INDEXES = """
    PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_NO_INDEX PIP_TRUSTED_HOST UV_INDEX UV_DEFAULT_INDEX UV_INDEX_URL
    UV_EXTRA_INDEX_URL npm_config_registry NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER
    PIP_FIND_LINKS UV_FIND_LINKS GOPROXY GOPRIVATE GONOPROXY GONOSUMDB CARGO_REGISTRY_DEFAULT
""".split()


def environment_for(outside: Mapping[str, str], home: str, named: Collection[str]) -> dict[str, str]:
    harmless = {name: outside[name] for name in (*_HARMLESS, *ROOT_VARIABLES) if name in outside}
    indexes = {name: without_logins(outside[name]) for name in _OF_INDEXES if name in outside}
    asked_for = {name: outside[name] for name in named if name in outside}
    return {**harmless, **indexes, **moved_stores(outside), "HOME": home, **asked_for, MARK: "1"}

"""The environment of a program behind the proxy: the way in, the placeholders, and none of the secrets."""

from collections.abc import Mapping, Sequence

from ..rules.echoes import WHOLE_WORD
from ..rules.secrets import Secrets
from .placeholders import Binding

_PROXY = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
_OWN_HOSTS = "localhost,127.0.0.1,::1,0.0.0.0,.localhost,127.0.0.0/8"


def settings_for(proxy_url: str, bindings: Sequence[Binding], *, contained: bool) -> dict[str, str]:
    return {
        **dict.fromkeys(_PROXY, proxy_url),
        # In a sandbox, loopback is the program's own. Elsewhere it is the host's, and the proxy refuses it.
        **dict.fromkeys(("NO_PROXY", "no_proxy"), _OWN_HOSTS if contained else ""),
        "NODE_USE_ENV_PROXY": "1",
        **{binding.name: binding.placeholder for binding in bindings},
    }


def without_secrets(environment: Mapping[str, str], bindings: Sequence[Binding], secrets: Secrets) -> dict[str, str]:
    """A bound secret becomes its placeholder wherever it stands. A variable that holds any other secret goes."""
    # A short secret is looked for only as a variable's whole value: PATH must not go for holding a word.
    long = Secrets(value for value in secrets.own if len(value) >= WHOLE_WORD)
    kept = {}
    for name, value in environment.items():
        for binding in bindings:
            value = value.replace(binding.secret, binding.placeholder)
        if name != "WEB_FETCH_HEADERS" and value.strip() not in secrets.own and not long.finds(value):
            kept[name] = value
    return kept

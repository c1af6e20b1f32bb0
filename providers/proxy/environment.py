"""The environment of a program behind the proxy: the way in, the placeholders, and none of the secrets."""

from collections.abc import Iterable, Mapping, Sequence

from ..rules.secrets import WHOLE_WORD, Scrubber
from .placeholders import Binding

_PROXY = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
_ROOTS = ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS")


def settings_for(proxy_url: str, roots: str | None, bindings: Sequence[Binding]) -> dict[str, str]:
    return {
        **dict.fromkeys(_PROXY, proxy_url),
        "NO_PROXY": "",
        "no_proxy": "",
        "NODE_USE_ENV_PROXY": "1",
        **(dict.fromkeys(_ROOTS, roots) if roots else {}),
        **{binding.name: binding.placeholder for binding in bindings},
    }


def without_secrets(
    environment: Mapping[str, str], bindings: Sequence[Binding], others: Iterable[str]
) -> dict[str, str]:
    """A bound secret becomes its placeholder wherever it stands. A variable that holds any other secret goes."""
    scrubber = Scrubber(
        [*(other for other in others if len(other) >= WHOLE_WORD), *(bound.secret for bound in bindings)]
    )
    kept = {}
    for name, value in environment.items():
        for binding in bindings:
            value = value.replace(binding.secret, binding.placeholder)
        if name != "WEB_FETCH_HEADERS" and not scrubber.finds(value):
            kept[name] = value
    return kept

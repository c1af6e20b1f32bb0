"""Guarding urllib in a whole process, whoever builds the opener."""

import urllib.request as theirs
from contextlib import suppress
from typing import Any, Unpack

from ...fetch.settings import SessionOptions
from ...session.base import known
from ...session.blocking import ExposedSession
from ..bridge.hops import MAX_BYTES, limit_of, require_no_proxy
from ..bridge.tls import TlsVariants
from .opener import Handler, Opener

# urllib puts these in every opener. Ours does the work of the first two, and the rest would open what is not HTTP.
_STOCK = (theirs.HTTPHandler, theirs.HTTPSHandler, theirs.FTPHandler, theirs.FileHandler, theirs.DataHandler)


def install_guard(
    *handlers: Handler, max_bytes: int | None = MAX_BYTES, **options: Unpack[SessionOptions]
) -> theirs.OpenerDirector:
    """Guard `urlopen`, with or without `context=`, `urlretrieve`, and every opener that urllib builds from now on.

    It takes the arguments of `build_opener`, and returns the opener that a plain `urlopen` now uses.
    """
    session, limit = ExposedSession(**known(options, "install_guard")), limit_of(max_bytes)
    runtimes = TlsVariants(session.runtime)

    class GuardedDirector(Opener):
        def __init__(self) -> None:
            super().__init__(session, runtimes, limit)

        def add_handler(self, handler: theirs.BaseHandler) -> None:
            if type(handler) is theirs.HTTPSHandler:
                self.roots = _roots_of(vars(handler).get("_context"))
            elif type(handler) is theirs.ProxyHandler:
                for scheme in ("http", "https"):
                    proxy = vars(handler)["proxies"].get(scheme)
                    require_no_proxy(proxy, session.runtime.settings.proxy, "install_guard()")
            elif type(handler) not in _STOCK:
                super().add_handler(handler)

    opener = GuardedDirector()
    opener.add_with_the_usual(handlers)
    # `urlopen` and `build_opener` look this name up at each call, so it does not matter how they were imported.
    vars(theirs)["OpenerDirector"] = GuardedDirector
    theirs.install_opener(opener)
    return opener


def _roots_of(context: Any) -> bytes | None:
    """Only its roots are taken from a context, so nothing in it can turn verification off."""
    with suppress(NotImplementedError):  # it asks the operating system, and cannot list them
        if context is not None:
            return b"".join(context.get_ca_certs(binary_form=True))
    return None

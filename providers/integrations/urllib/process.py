"""Guarding urllib in a whole process, whoever builds the opener, and whenever."""

import urllib.request as theirs
from contextlib import suppress
from typing import Any, Unpack

from pinned_http import ConfigError

from ...fetch.settings import SessionOptions
from ...session.base import known
from ...session.blocking import ExposedSession
from ..bridge.hops import MAX_BYTES, limit_of, require_no_proxy
from ..bridge.tls import TlsVariants
from .opener import Handler, Opener

# urllib puts these in every opener. Ours does the work of the first, and the rest would open what is not HTTP.
_STOCK = (theirs.HTTPHandler, theirs.FTPHandler, theirs.FileHandler, theirs.DataHandler)


def install_guard(
    *handlers: Handler, max_bytes: int | None = MAX_BYTES, **options: Unpack[SessionOptions]
) -> theirs.OpenerDirector:
    """Guard `urlopen`, with or without `context=`, `urlretrieve`, and every opener of urllib's in this process.

    It takes the arguments of `build_opener`, and returns the opener that a plain `urlopen` now uses.
    """
    session, limit = ExposedSession(**known(options, "install_guard")), limit_of(max_bytes)
    runtimes = TlsVariants(session.runtime)

    def open_under_the_guard(stock: Any, *arguments: Any, **named: Any) -> Any:
        guarded = Opener(session, runtimes, limit)
        _take_over(guarded, stock)
        return guarded.open(*arguments, **named)

    opener = Opener(session, runtimes, limit)
    opener.add_with_the_usual(handlers)
    theirs.install_opener(opener)
    theirs.OpenerDirector.open = open_under_the_guard  # type: ignore[method-assign, assignment]
    if "URLopener" in vars(theirs):  # until Python 3.14
        vars(theirs)["URLopener"].open = _refuse_the_old_interface
    return opener


def _take_over(guarded: Opener, stock: Any) -> None:
    guarded.addheaders = stock.addheaders
    for handler in stock.handlers:
        if type(handler) is theirs.HTTPSHandler:
            guarded.roots = _roots_of(vars(handler).get("_context"))
        elif type(handler) is theirs.ProxyHandler:
            for scheme in ("http", "https"):
                proxy = vars(handler)["proxies"].get(scheme)
                require_no_proxy(proxy, guarded.session.runtime.settings.proxy, "install_guard()")
        elif type(handler) not in _STOCK:
            guarded.add_handler(handler)
            handler.add_parent(stock)  # threads share it, and its next request comes back here


def _roots_of(context: Any) -> bytes | None:
    """Only its roots are taken from a context, so nothing in it can turn verification off."""
    with suppress(NotImplementedError):  # it asks the operating system, and cannot list them
        if context is not None:
            return b"".join(context.get_ca_certs(binary_form=True))
    return None


def _refuse_the_old_interface(*_arguments: object, **_named: object) -> None:
    raise ConfigError("URLopener and FancyURLopener would open URLs round the guard; use urlopen")

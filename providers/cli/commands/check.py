"""`pinned-http check`."""

from typing import Unpack

import click

from pinned_http import Error, Refused

from ...batch.item import shown
from ...batch.lists.urls import typed_url
from .. import options
from ..output import (
    DONE,
    FAILED,
    REFUSED,
    emit,
    emit_json,
    problem_json,
)


@click.command()
@click.argument("urls", nargs=-1, required=True, metavar="URL...")
@options.as_json
@options.session_options
def check(urls: tuple[str, ...], as_json: bool, **flags: Unpack[options.Flags]) -> None:
    """Say whether the guard would let each URL through. It does not connect to them."""
    status = DONE
    with options.session_from(flags) as session:
        for url in map(typed_url, urls):
            verdict: dict[str, object]
            try:
                addresses = session.check(url)
                verdict = {"status": "ok", "addresses": addresses}
                words = " ".join(addresses)
            except Error as error:
                status = max(status, REFUSED if isinstance(error, Refused) else FAILED)
                verdict = problem_json(error)
                words = error.message

            name = shown(session.runtime.secrets, url)
            if as_json:
                emit_json({"url": name, **verdict})
            else:
                cell = name if name.isprintable() else ascii(name)
                emit(f"{verdict['status']}\t{cell}\t{words}")
    raise click.exceptions.Exit(status)

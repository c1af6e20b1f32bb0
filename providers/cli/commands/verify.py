"""`pinned-http verify`."""

from typing import BinaryIO

import click

from .. import options
from ..output import DONE, FAILED, emit, emit_json


@click.command()
@click.argument("file", type=click.File("rb"))
@options.as_json
def verify(file: BinaryIO, as_json: bool) -> None:
    """Check a stored Result or capture envelope against its own bytes.

    This shows that it is consistent. It does not prove that the origin sent it.
    """
    from ...operations.verification import verify

    found = verify(file.read())
    if as_json:
        emit_json({"ok": found.ok, "differences": found.differences, "engine_changed": found.engine_changed})
    else:
        emit("\n".join(f"differs: {part}" for part in found.differences) or "consistent")
        if found.engine_changed:
            emit("the text was not derived again: the engine has changed, from {} to {}".format(*found.engine_changed))
    raise click.exceptions.Exit(DONE if found.ok else FAILED)

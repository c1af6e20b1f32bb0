"""`pinned-http find`."""

import click
import msgspec

from ...batch.mirror.mirror import Mirror
from ..output import FAILED, emit, emit_json, say


@click.command()
@click.argument("folder")
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1), default=5, show_default=True, help="The most passages to print.")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each.")
def find(folder: str, words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Print the passages of a crawl's folder that best match some words, each under its link.

    It uses no network. It fails if no passage has any of the words.
    """
    chunks = Mirror(folder).find(" ".join(words), limit)
    for chunk in chunks:
        if as_json:
            emit_json(msgspec.to_builtins(chunk))
        else:
            emit(f"{chunk.url}\n\n{chunk.text}\n")
    if not chunks:
        say("no passage has any of those words")
        raise click.exceptions.Exit(FAILED)

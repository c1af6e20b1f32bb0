"""`pinned-http extract`."""

import sys
from pathlib import Path
from typing import Any, cast

import click

from pinned_http import ConfigError, Error, Failed, Refused

from ...reader.files import ExtractOptions
from ...reader.retrieval import MAX_DOCUMENT_BYTES
from ...session.blocking import Session
from .. import options
from ..output import DONE, FAILED, REFUSED, emit_json, problem_json, require_open, say
from ..page_output import emit_markdown, say_notes
from ..reading_options import shape_options


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...|-")
@click.option("--url", help="The URL that links are relative to.")
@shape_options
@click.option("--timeout", type=float, metavar="SECONDS", help="One deadline for each file.")
@options.as_json
def extract(files: tuple[str, ...], url: str | None, as_json: bool, **flags: Any) -> None:
    """Print files that you already have as Markdown, with no request. "-" is the standard input.

    With several, each gets a line of JSON, or its name on stderr. One that fails does not stop the rest.
    """
    worst = DONE
    with Session() as session:
        for name in files:
            if len(files) > 1 and not as_json:
                say(f"{name}:")
            worst = max(worst, _print(session, name, url, cast(ExtractOptions, flags), as_json))
    raise click.exceptions.Exit(worst)


def _print(session: Session, name: str, url: str | None, wanted: ExtractOptions, as_json: bool) -> int:
    """Return the exit status."""
    try:
        page = session.extract(_standard_input(wanted) if name == "-" else Path(name), url, **wanted)
    except OSError as error:
        remedy = "; for a URL, use pinned-http read" * ("://" in name)
        problem: Error = Failed(f"{error.strerror}{remedy}", reason="unreadable_file")
    except ConfigError:
        raise
    except Error as error:
        problem = error
    else:
        if as_json:
            emit_json({"file": name, **page.to_dict()})
        else:
            emit_markdown(page)
        say_notes(page)
        if not page.verdict.ok:
            say(f"error: {name}: the verdict is {page.verdict.explain()}")
        return DONE if page.verdict.ok else FAILED
    if as_json:
        emit_json({"file": name, **problem_json(problem)})
    say(f"{'refused' if isinstance(problem, Refused) else 'error'}: {name}: {problem.message}")
    return REFUSED if isinstance(problem, Refused) else FAILED


def _standard_input(wanted: ExtractOptions) -> bytes:
    require_open("stdin")
    limit = wanted.get("max_bytes")
    return sys.stdin.buffer.read((MAX_DOCUMENT_BYTES if limit is None else limit) + 1)

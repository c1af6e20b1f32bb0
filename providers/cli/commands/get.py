"""`pinned-http get`."""

import os
import sys
from base64 import b64encode
from typing import Unpack

import click

from pinned_http import ConfigError, Deadline, run_inline
from pinned_http.client.surface import byte_limit

from ...batch.lists.urls import typed_url
from ...fetch.published import PublishedBody
from ...fetch.steps import RequestOptions
from ...fetch.streams import StreamResponse
from ...fetch.transfers import stream
from ...pages.document.media import text_of
from ...rules.secrets import Secrets
from ...session.blocking import Session
from .. import options
from ..output import ProgressLine, emit, emit_bytes, emit_json, problems_as_json, say


@click.command()
@click.argument("url")
@click.option("-X", "--request", "method", metavar="METHOD", help="The method; GET, or POST with -d.")
@click.option("-H", "--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="Add a header.")
@click.option("-d", "--data", multiple=True, help="The body: text, @FILE, or @- for stdin. Several are joined by &.")
@options.once("-o", "--output", metavar="FILE", help="Save the body. The file is replaced only by a whole 2xx one.")
@click.option("-I", "--head", is_flag=True, help="Send HEAD, and print the headers.")
@click.option("--sha256", metavar="HEX", help="With -o, save nothing unless the body has this digest.")
@options.max_bytes
@options.as_json
@options.session_options
def get(
    url: str, method: str | None, headers: tuple[str, ...], data: tuple[str, ...], output: str | None, head: bool,
    sha256: str | None, max_bytes: int | None, as_json: bool, **flags: Unpack[options.Flags],
) -> None:  # fmt: skip
    """Print or save a body as served, following redirects.

    It fails for a status outside 2xx.
    """
    if output == "-":
        output = None
    if (sha256 and not output) or (head and output) or any(":" not in line for line in headers):
        raise ConfigError("-H takes 'Name: value', --sha256 needs -o, and -I does not go with -o")
    url = typed_url(url)
    method = method or _usual_method(head=head, has_body=bool(data))
    pairs = _header_pairs(headers, has_body=bool(data))
    body = None
    if data:
        body = b"&".join(map(_data, data))
    with problems_as_json(as_json), options.session_from(flags) as session:
        timeout = session.runtime.settings.timeout
        request: RequestOptions = {"headers": pairs, "data": body, "max_bytes": max_bytes, "timeout": timeout}
        if output is not None:
            _save(session, method, url, output, sha256, request, as_json)
            return
        kind: type[_Shown] = _Piped
        if as_json or sys.stdout.isatty():  # the body is held whole, so the limits for that apply
            request |= {"max_bytes": byte_limit(max_bytes), "timeout": Deadline.of(timeout)}
            kind = _Shown
        with run_inline(stream(session.runtime, method, url, request, kind)) as response:
            _show(response, head, as_json)
    response.raise_for_status()


class _Shown(StreamResponse):
    @property
    def secrets(self) -> Secrets:
        return self._call.secrets


class _Piped(PublishedBody, _Shown):
    """It may be redirected to a file, so it is the file that was published."""


def _usual_method(*, head: bool, has_body: bool) -> str:
    if head:
        return "HEAD"
    if has_body:
        return "POST"
    return "GET"


def _header_pairs(lines: tuple[str, ...], *, has_body: bool) -> list[tuple[str, str]]:
    pairs = []
    for line in lines:
        # A header is sent in Latin-1, so this sends the bytes that were typed.
        name, _, value = os.fsencode(line).decode("latin-1").partition(":")
        pairs.append((name, value))
    if has_body and not any(name.lower() == "content-type" for name, _ in pairs):
        pairs.append(("Content-Type", "application/x-www-form-urlencoded"))
    return pairs


def _data(text: str) -> bytes:
    if not text.startswith("@"):
        return os.fsencode(text)
    try:
        with click.open_file(text[1:], "rb") as file:
            return bytes(file.read())
    except OSError as error:
        raise ConfigError(f"cannot read {text[1:]}: {error.strerror}") from None


def _save(
    session: Session,
    method: str,
    url: str,
    path: str,
    sha256: str | None,
    request: RequestOptions,
    as_json: bool,
) -> None:
    with ProgressLine() as line:

        def progress(done: int, total: int | None) -> None:
            text = f"{done / 1e6:.1f} MB"
            if total:
                text += f" of {total / 1e6:.1f} MB ({done * 100 // total}%)"
            line.show(text)

        saved = session.download(url, path, sha256=sha256, progress=progress, method=method, **request)
    if as_json:
        facts = {"url": saved.url, "status_code": saved.status_code, "path": saved.path, "byte_count": saved.byte_count}
        emit_json({**facts, "sha256": saved.sha256, "taint": saved.taint})
    else:
        say(f"saved {saved.path}: {saved.byte_count} bytes, {saved.sha256}")


def _show(response: _Shown, head: bool, as_json: bool) -> None:
    secrets = response.secrets
    if as_json:
        body = response.read()
        headers = dict(secrets.headers(response.headers))
        facts = {"url": secrets.url(response.url), "status_code": response.status_code, "headers": headers}
        receipt = {"byte_count": len(body), "sha256": response.sha256, "body_base64": b64encode(body).decode()}
        emit_json({**facts, **receipt, "taint": response.taint})
    elif head:
        lines = [f"HTTP/1.1 {response.status_code}", *(f"{name}: {value}" for name, value in response.headers.pairs)]
        emit(secrets.text("\n".join(lines)))
    elif sys.stdout.isatty():
        emit(text_of(response.headers.get("content-type", ""), response.read()).removesuffix("\n"))
    else:
        for piece in response.iter_bytes():
            emit_bytes(piece)

"""A mail, with its head, its text and the names of its attachments; or a web page that was saved as one (MHTML)."""

from dataclasses import replace
from email.message import MIMEPart

from ..document.body import Body
from ..document.media import decoded
from ..document.reading import Metadata, Reading
from ..html.reader import Saved, read_text
from . import mime
from .archive import damage_named
from .draft import Draft


def read(body: Body) -> Reading:
    with damage_named("mail"):
        message = mime.parsed(body.content)
        if _is_a_saved_page(message):
            return _saved_page(message, body)
        draft = Draft(body)
        draft.add(mime.with_head(message, draft, depth=0))
        date = getattr(message["Date"], "datetime", None)
        subject, sender = mime.field(message, "Subject"), mime.field(message, "From")
        metadata = Metadata(title=subject or None, author=sender or None, published=date and date.date().isoformat())
        return draft.finished(metadata, "turbohtml", "tinycss2")


def _is_a_saved_page(message: MIMEPart) -> bool:
    if message.get_content_type() != "multipart/related" or "To" in message:
        return False
    return any(each.get_content_type() == "text/html" and "Content-Location" in each for each in mime.shown_of(message))


def _saved_page(message: MIMEPart, body: Body) -> Reading:
    """It is read as the page was, with the sheets that were saved. Its links are relative to where it came from."""
    [page] = mime.shown_of(message)
    encoding, html = decoded(mime.type_of(page), mime.bytes_in(page))
    origin = mime.field(page, "Content-Location")
    reading = read_text(html, body, encoding, saved=Saved(origin, mime.sheets_of(message, page)))
    return replace(reading, truncated=reading.truncated or mime.is_cut(message))

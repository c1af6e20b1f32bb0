"""What a mail program shows of a message's parts (MIME)."""

import re
from email import message_from_bytes, policy
from email.message import EmailMessage, MIMEPart
from functools import partial
from itertools import groupby
from urllib.parse import urljoin

from ..document import model
from ..document.media import text_of
from ..document.model import Block, Run, without_controls
from ..document.styles import LinkedSheets, SheetReference
from ..html.fragment import fragment_of
from .archive import unreadable
from .draft import Draft, heading

_FIELDS = ("From", "To", "Cc", "Date")
_MAX_FIELD = 2000  # characters
_MAX_NESTING = 5  # of quotes, and of mails in mails
_BEFORE_THE_HEAD = b"\xef\xbb\xbf\r\n"
_IS_MIME = re.compile(rb"(?im)\A(?:[\w-]+:.*\n(?:[ \t].*\n)*+){0,50}?mime-version:")
_MEANS_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
# A line so long, and with no stop at its end, was wrapped by the sender's program.
_WRAPPED = re.compile(r".{59,}[^.:!?]")


def is_mime(content: bytes) -> bool:
    return _IS_MIME.match(content.lstrip(_BEFORE_THE_HEAD)[:8192]) is not None


def blocks_of_message(content: bytes, draft: Draft) -> list[Block]:
    """Its text alone."""
    message = parsed(content)
    return _content_of(message, message, draft, depth=0)


def blocks_of_html(html: str, draft: Draft, sheets: LinkedSheets | None = None) -> list[Block]:
    fragment = fragment_of(html, draft.resolver, draft.options, sheets)
    draft.hidden += fragment.hidden
    draft.truncated |= fragment.truncated
    return fragment.blocks


def blocks_of_text(text: str, depth: int = 0) -> list[Block]:
    """Lines that start with ">" are a quote."""
    blocks: list[Block] = []
    lines = without_controls(text).splitlines()
    for is_quoted, group in groupby(lines, lambda line: depth < _MAX_NESTING and line.startswith(">")):
        if is_quoted:
            inner = blocks_of_text("\n".join(line[1:].removeprefix(" ") for line in group), depth + 1)
            blocks += [model.Quote(inner)] * bool(inner)
        else:
            paragraphs = groupby(group, lambda line: bool(line.strip()))
            blocks += (_paragraph(list(paragraph)) for is_filled, paragraph in paragraphs if is_filled)
    return blocks


def _paragraph(lines: list[str]) -> Block:
    if sum("   " in line.strip() or "\t" in line for line in lines) > 1:  # its columns are made of spaces
        return model.CodeBlock("\n".join(lines))
    runs: list[Run] = []
    for line in lines:
        runs += [line, " " if _WRAPPED.fullmatch(line) else model.LineBreak()]
    return model.Paragraph(runs[:-1])


def parsed(content: bytes) -> EmailMessage:
    message = message_from_bytes(content.lstrip(_BEFORE_THE_HEAD), policy=policy.default)
    if not message.keys():
        raise unreadable("the mail is damaged")
    for part in message.walk():
        if part.get_content_maintype() == "multipart" and not part.is_multipart():  # it has none of its boundaries
            raise unreadable("the mail is damaged")
    return message


def field(message: MIMEPart, name: str) -> str:
    return " ".join(without_controls(str(message.get(name, ""))[:_MAX_FIELD]).split())


def with_head(message: MIMEPart, draft: Draft, depth: int) -> list[Block]:
    blocks = heading(depth + 1, [field(message, "Subject")]) if field(message, "Subject") else []
    lines: list[Run] = []
    for name in _FIELDS:
        if value := field(message, name):
            lines += [f"{name}: {value}", model.LineBreak()]
    if lines:
        blocks.append(model.Paragraph(lines[:-1]))
    return blocks + _content_of(message, message, draft, depth)


def _content_of(part: MIMEPart, whole: MIMEPart, draft: Draft, depth: int) -> list[Block]:
    kind, inner = part.get_content_type(), _inner_parts(part)
    if kind in _MEANS_ENCRYPTED:
        raise unreadable("the mail is encrypted, or is wrapped in its signature")
    if kind == "message/rfc822" and depth < _MAX_NESTING:
        return [model.Quote(with_head(each, draft, depth + 1)) for each in inner]
    if part.get_content_maintype() == "multipart":
        draft.truncated |= is_cut(part)
        return [block for each in shown_of(part) for block in _content_of(each, whole, draft, depth)]
    if kind == "text/html" and not part.is_attachment():
        return blocks_of_html(_text_in(part, draft), draft, sheets_of(whole, part))
    if kind == "text/plain" and not part.is_attachment():
        return blocks_of_text(_text_in(part, draft))
    name = without_controls(part.get_filename() or kind)[:_MAX_FIELD]
    return [model.Paragraph([f"[Attachment, not read: {name}]"])]


def _inner_parts(part: MIMEPart) -> list[MIMEPart]:
    payload = part.get_payload()
    return [each for each in payload if isinstance(each, MIMEPart)] if isinstance(payload, list) else []


def shown_of(multipart: MIMEPart) -> list[MIMEPart]:
    """A mail program shows one of several versions, and a person never sees the others."""
    parts, subtype = _inner_parts(multipart), multipart.get_content_subtype()
    if subtype == "alternative":
        texts = [
            each for each in parts if each.get_content_type().startswith(("text/html", "text/plain", "multipart/"))
        ]
        return (texts or parts)[-1:]
    if subtype == "related":  # the rest are its pictures and sheets
        start = multipart.get_param("start")
        return ([each for each in parts if start and each["Content-ID"] == start] or parts)[:1]
    return parts[:1] if subtype == "signed" else parts


def is_cut(multipart: MIMEPart) -> bool:
    return bool(multipart.defects)


def bytes_in(part: MIMEPart) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def type_of(part: MIMEPart) -> str:
    return f"{part.get_content_type()}; charset={part.get_content_charset('')}"


def _text_in(part: MIMEPart, draft: Draft) -> str:
    content = bytes_in(part)
    draft.truncated |= bool(part.defects)  # decoding notes them
    return text_of(type_of(part), content)


def sheets_of(whole: MIMEPart, page: MIMEPart) -> LinkedSheets:
    sheets = {}
    for part in whole.walk():
        if part.get_content_type() == "text/css":
            sheets[field(part, "Content-Location")] = sheets[f"cid:{field(part, 'Content-ID').strip('<>')}"] = part
    return LinkedSheets(partial(_sheet_at, sheets, field(page, "Content-Location")))


def _sheet_at(sheets: dict[str, MIMEPart], location: str, reference: SheetReference) -> str | None:
    for href in reference:
        location = href if href in sheets else urljoin(location, href)
    if location not in sheets:
        return None
    return text_of(type_of(sheets[location]), bytes_in(sheets[location]))

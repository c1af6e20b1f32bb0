"""A Jupyter notebook: its text, its code, and what the code printed when it was saved. Nothing is run."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from pinned_http import ResponseFormat

from ..document.body import Body
from ..document.invisible_characters import Cleaner
from ..document.links import Resolver
from ..document.media import text_of
from ..document.model import Document, without_controls
from ..document.reading import Method, Reading, Verbatim
from ..markdown.escaping import fenced
from ..markdown.scanner import Scanner
from ..markdown.writer import write
from .fragment import fragment_of
from .served_markdown import shown_of

_TERMINAL_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_LANGUAGE = re.compile(r"[\w+#-]{1,30}")

_Text = str | list[str]


class _Output(msgspec.Struct):
    text: _Text = ""
    data: dict[str, Any] = {}
    ename: str = ""
    evalue: str = ""


class _Cell(msgspec.Struct):
    cell_type: str
    source: _Text = ""
    outputs: list[_Output] = []


class _Language(msgspec.Struct):
    name: str = ""


class _Facts(msgspec.Struct):
    language_info: _Language = msgspec.field(default_factory=_Language)


class _Notebook(msgspec.Struct):
    cells: list[_Cell]
    metadata: _Facts = msgspec.field(default_factory=_Facts)


def read(body: Body) -> Reading:
    try:
        notebook = msgspec.json.decode(text_of("application/json", body.content), type=_Notebook)
        cells = _Cells(body, notebook.metadata.language_info.name)
        parts = [part for cell in notebook.cells for part in cells.parts_of(cell) if part.strip()]
    except (msgspec.DecodeError, msgspec.ValidationError, RecursionError):
        message = "the notebook is damaged, or is in a format before version 4"
        raise ResponseFormat(message, reason="unreadable_document") from None
    return Reading(
        content=Verbatim("\n\n".join(parts), is_markdown=True),
        method=Method.DOCUMENT,
        first_heading_is_title=True,
        truncated=cells.truncated,
        hidden=cells.hidden + cells.cleaner.removed,
        references=tuple(cells.resolver.marked),
    )


class _Cells:
    def __init__(self, body: Body, language: str) -> None:
        self._options = body.reading
        self._language = language if _LANGUAGE.fullmatch(language) else ""
        self.resolver, self.cleaner = Resolver(body.location, None), Cleaner()
        self.hidden, self.truncated = 0, False

    def parts_of(self, cell: _Cell) -> Iterator[str]:
        if cell.cell_type == "markdown":
            yield self._markdown(_joined(cell.source))
            return
        yield self._code(_joined(cell.source), self._language if cell.cell_type == "code" else "")
        yield from map(self._output, cell.outputs)

    def _output(self, output: _Output) -> str:
        """Of several forms of one result, it is the one that Jupyter shows."""
        if "text/html" in output.data:
            fragment = fragment_of(_joined(output.data["text/html"]), self.resolver, self._options)
            written = write(Document(fragment.blocks), links=self._options.links)
            self.hidden += fragment.hidden + written.hidden
            self.truncated |= fragment.truncated or written.truncated
            if written.markdown:
                return written.markdown
        if "text/markdown" in output.data:
            return self._markdown(_joined(output.data["text/markdown"]))
        if any(kind.startswith("image/") for kind in output.data):
            return "\\[A picture]"
        error = output.ename and f"{output.ename}: {output.evalue}"
        return self._code(error or _joined(output.data.get("text/plain", output.text)), "output")

    def _markdown(self, source: str) -> str:
        """Each cell is shown by itself, so a fence that it leaves open must not take in the next."""
        text, hidden, truncated = shown_of(without_controls(source))
        self.hidden += hidden
        self.truncated |= truncated
        text = text.strip("\n")
        for fence in Scanner(text).fences(0, len(text))[-1:]:
            if fence.body_end == fence.end and not fence.margin.strip():
                text += f"\n{fence.margin}{fence.marker}"
        return text

    def _code(self, text: str, language: str) -> str:
        text = self.cleaner.text(without_controls(_TERMINAL_COLOURS.sub("", text))).strip("\n")
        return fenced(text, language) if text.strip() else ""


def _joined(text: object) -> str:
    return "".join(msgspec.convert(text, _Text))

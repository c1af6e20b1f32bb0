"""Markdown as a chat window renders it."""

from markdown_it import MarkdownIt

RENDERER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])


def live(markdown):
    """Return the kind and the target of each image, link, definition and piece of raw HTML."""
    env = {}
    blocks = RENDERER.parse(markdown, env)
    found = {("definition", label) for label in env.get("references", ())}
    for token in [*blocks, *(child for block in blocks for child in block.children or ())]:
        if token.type == "image":
            found.add(("image", token.attrs["src"]))
        elif token.type == "link_open":
            found.add((token.markup or "link", token.attrs["href"]))
        elif token.type in ("html_block", "html_inline"):
            found.add(("html", token.content.strip()))
    return found

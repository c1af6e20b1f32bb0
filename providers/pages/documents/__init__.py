"""Office documents and books. Each is turned into HTML, which the same writer as for pages turns into Markdown."""

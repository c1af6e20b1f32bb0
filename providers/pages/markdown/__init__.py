"""The one writer of Markdown, and the one scanner of it, with outlines, chunks and passages."""

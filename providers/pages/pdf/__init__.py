"""A PDF to Markdown. PDFium says where each word is drawn, and the rest is worked out from those places."""

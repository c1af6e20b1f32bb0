"""Chromium behind the guard: for one page at a time, or for a session that the caller drives."""

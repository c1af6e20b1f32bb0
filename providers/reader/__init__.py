"""Fetching a page and reading it, here or in another process."""

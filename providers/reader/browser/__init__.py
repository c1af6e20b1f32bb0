"""Chromium behind the guard.

`backend` renders one page at a time, in a `visit` to a browser of the `pool`. A browser that the caller drives is in
`reader/browser_sessions.py`, since it reads pages by way of the rest of `reader/`.
"""

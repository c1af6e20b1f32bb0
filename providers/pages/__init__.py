"""From the bytes of a reply to a `Page`, with no I/O. Start at `pipeline.py`."""

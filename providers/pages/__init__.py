"""From a body to a `Page`. Only `fetching`, `robots` and `backends` do I/O, and only through the chain."""

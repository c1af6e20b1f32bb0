"""A call: its settings, its chain of hops, its events and its response."""

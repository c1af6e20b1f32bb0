"""One module for each command, which holds a function of the same name.

A command parses, calls the library and prints. `--help` imports them all, so a command imports inside its function
whatever needs an extra or does not load on every system.
"""

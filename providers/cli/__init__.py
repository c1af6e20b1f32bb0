"""The `pinned-http` command. Data goes to stdout, and all else to stderr.

The root has the options and the output that commands share. Each command is a module in `commands/`, listed in `group`.
"""

import gc
import sys


def main() -> None:
    gc.disable()  # until the imports are done
    try:
        # Speed: the worker takes longer to start than all the rest of the command, so it goes first.
        if sys.argv[1:2] == ["read"] and None not in (sys.stdin, sys.stdout, sys.stderr):
            from ..reader.processes import start_ahead

            start_ahead("html", text_only="--json" not in sys.argv)
        from .group import run
    except KeyboardInterrupt:
        sys.exit(130)
    run()

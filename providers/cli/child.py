"""Starting the command that the proxy runs around."""

import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from pinned_http import ConfigError

FROM_THE_TERMINAL = ("SIGINT", "SIGQUIT")
PASSED_ON = (*FROM_THE_TERMINAL, "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")


def cannot_run(program: Sequence[str], error: OSError) -> ConfigError:
    return ConfigError(f"cannot run {program[0]}: {error.strerror}")


@contextmanager
def started(program: Sequence[str], environment: Mapping[str, str]) -> Iterator["subprocess.Popen[bytes]"]:
    """bubblewrap would die of Ctrl-C, and take the command with it. It inherits a mask that the command does not."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.Signals[name] for name in PASSED_ON])
    try:
        child = subprocess.Popen(program, env=environment)
    except OSError as error:
        raise cannot_run(program, error) from None
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    try:
        yield child
    finally:
        child.kill()
        child.wait()

"""The subcommands, and what each way of ending makes of the exit status."""

import os
import sys
from contextlib import suppress
from importlib import import_module

import click

from pinned_http import ConfigError, Error, Refused, __version__

from .garbage import collect_garbage_as_usual, collect_garbage_seldom
from .output import DONE, FAILED, REFUSED, USAGE, hold_closed_streams, say
from .stopping import unless_stopped

COMMANDS = (
    "allow batch check crawl cruxible-package extract find get mcp proxy read run sandbox search selftest verify"
).split()
# Speed: these are soon over. `sandbox` is not, and goes back to the usual collection itself once it has started.
_COLLECT_SELDOM = ("read", "get", "check", "allow", "sandbox")
_BROKEN_PIPE = 141  # as a shell reports an end by SIGPIPE


class _Subcommands(click.Group):
    """Each is imported only when it is asked for, so that none waits for another's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        found: click.Command = getattr(import_module(f".commands.{name}", __package__), name)
        return found


@click.group(cls=_Subcommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="pinned-http")
@click.pass_context
def command(context: click.Context) -> None:
    """Fetch URLs that come from someone you don't trust. Private addresses are refused, unless you name them.

    \b
    Try it, with no network:
      pinned-http read https://fixture.invalid/article

    Options follow the subcommand. Exit status: 0 done, 1 failed, 2 usage, 3 refused.
    """
    # It may run for hours, and its garbage would pile up.
    if context.invoked_subcommand not in _COLLECT_SELDOM:
        collect_garbage_as_usual()


def run() -> None:
    collect_garbage_seldom()
    hold_closed_streams()
    status = unless_stopped(_status)
    if sys.argv[1:2] in (["sandbox"], ["read"]):
        # Speed: an agent may start one for each step. All is closed and flushed, and freeing the modules takes a while.
        os._exit(status)
    sys.exit(status)


def _status() -> int:
    try:
        with command.make_context("pinned-http", sys.argv[1:]) as context:
            command.invoke(context)
        return DONE
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        return USAGE
    except Refused as refusal:
        say(f"refused: {refusal.message}")
        return REFUSED
    except Error as error:
        say(f"error: {error.message}")
        return USAGE if isinstance(error, ConfigError) else FAILED
    except BrokenPipeError:
        return _BROKEN_PIPE
    except OSError as error:
        message = f"error: {error.strerror or error}"
        if error.filename:
            message += f": {error.filename}"
        say(message)
        return FAILED

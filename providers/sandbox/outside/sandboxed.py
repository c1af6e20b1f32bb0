"""One run of a command in a sandbox, from its settings to its review. The command and `Sandbox` both come here."""

import errno
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from ...fetch.settings import SessionOptions, Settings
from ..policy.options import SandboxOptions
from ..policy.plan import is_within_any
from ..policy.ports import advice_for_the_program
from ..policy.tree import TEMPORARY_FOLDERS
from .auditor import Auditor, Say
from .contained import Contained, contained, require_workable
from .layers import only_named_hosts, reach_of
from .own_files import guarded, refuse_import_folder
from .proxy_setup import ProxyFlags, proxy_setup
from .state import Project
from .workplace import workplace


class Job(NamedTuple):
    program: Sequence[str]
    project: Project
    options: SandboxOptions
    proxy: SessionOptions
    flags: ProxyFlags
    config_files: Sequence[str]
    say: Say
    is_the_operators: bool = False  # the operator chose the program, so it may be one that is nowhere on the PATH
    withheld: Collection[str] = ()  # variables
    variables: Mapping[str, str] = {}  # for this run
    directory: str | None = None
    allowed: Callable[[], Iterable[str]] = tuple  # hosts, besides the remembered ones. It is asked during the run.
    on_import_folder: Callable[[str], None] = refuse_import_folder


@contextmanager
def sandboxed(job: Job, **streams: Any) -> Iterator[tuple[Contained, Auditor]]:
    """Serve the command within the block. `streams` are for `Popen`."""
    options = job.options
    given = only_named_hosts(job.proxy, options)
    settings = Settings.of(given, "sandbox")
    require_workable(job.program, given, settings, is_contained=True, tcp=options.allow_tcp)
    reach = reach_of(job.project, options, job.allowed)

    with ExitStack() as stack:
        program = job.program[0] if job.is_the_operators else None
        plan, environment = stack.enter_context(workplace(job.project, options, job.say, program))
        auditor = stack.enter_context(closing(Auditor(settings, job.say, quiet=True, contained=True, takes_allow=True)))
        plan = guarded(plan, settings, job.config_files, job.say, job.on_import_folder)
        if job.directory is not None:
            is_given = is_within_any(job.directory, map(os.path.realpath, plan.readable))
            if not ((is_given and os.path.isdir(job.directory)) or job.directory in TEMPORARY_FOLDERS):
                raise FileNotFoundError(errno.ENOENT, "This is not a folder that the command sees", job.directory)
            plan = plan._replace(directory=job.directory)

        environment = {name: value for name, value in environment.items() if name not in job.withheld}
        if job.flags.placeholders:  # or wget's settings would be copied from the machine's, which may hold a login
            environment.setdefault("SYSTEM_WGETRC", os.devnull)
        setup = stack.enter_context(proxy_setup(settings, job.flags, environment, auditor))
        setup = setup._replace(
            options=replace(setup.options, reach=reach, advice=advice_for_the_program),
            environment={**setup.environment, **job.variables},
        )
        yield stack.enter_context(contained(job.program, plan, setup, **streams)), auditor

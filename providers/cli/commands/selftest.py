"""`pinned-http selftest`."""

import click

from .. import options
from ..output import DONE, FAILED, emit, emit_json


@click.command()
@options.as_json
def selftest(as_json: bool) -> None:
    """Check this installation. Needs no network.

    It replays the shipped recordings through the real client. Then it does each job that is installed: it reads a page,
    a PDF and an office document, renders a page, and runs a command in the sandbox.
    """
    from ..selftest.jobs import Status, run_jobs, worker_confinement
    from ..selftest.recordings import run_cases

    cases = dict(run_cases())
    jobs = dict(run_jobs())
    held, words = worker_confinement()
    tried = cases | {name: job.why for name, job in jobs.items() if job.status is not Status.NOT_INSTALLED}
    failures = {name: why for name, why in tried.items() if why}
    if as_json:
        summary = {"ok": not failures, "cases": len(cases), "failures": failures, "worker": held._asdict()}
        emit_json({**summary, "jobs": {name: job._asdict() for name, job in jobs.items()}})
    else:
        for name, why in tried.items():
            emit(f"FAILED {name}: {why}" if why else f"ok {name}")
        for name, job in jobs.items():
            if job.status is Status.NOT_INSTALLED:
                emit(f"not installed: {name} ({job.why})")
        emit(f"worker: {words}")
        emit(f"{len(tried) - len(failures)} of {len(tried)} passed")
    raise click.exceptions.Exit(FAILED if failures else DONE)

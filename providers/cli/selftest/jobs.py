"""The jobs that start other processes, each done once for real. Their pages come from a fake network."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from pinned_http import ConfigError, Deadline, Error, run_inline

from ...drivers import BLOCKING
from ...fetch.settings import Settings
from ...pages.formats import DOCX, PDF, Format
from ...pages.libraries import require_libraries
from ...pages.site.sitemaps import Listing
from ...reader.browser.backend import missing
from ...reader.processes import lack_of_python, python_running
from ...reader.worker import SITEMAP
from ...reader.workers import Workers
from ...sandbox.outside.bubblewrap import obstacle
from ...sandbox.worker_limits import Confinement
from ...session.blocking import Session
from ...testing import FakeNetwork, reply
from . import samples as samples

_URL = "http://selftest.example/"
_SECONDS = 90  # for each job. A browser's first start on a busy machine is slow.


class Status(StrEnum):
    OK = "ok"
    FAILED = "failed"
    NOT_INSTALLED = "not_installed"


class Outcome(NamedTuple):
    status: Status
    why: str | None = None


def run_jobs() -> Iterator[tuple[str, Outcome]]:
    jobs = {
        "read_html": _read_html,
        "read_pdf": lambda: _read_document(PDF, samples.pdf()),
        "read_office": lambda: _read_document(DOCX, samples.word_document()),
        "render": _render,
        "sandbox": _run_in_sandbox,
    }
    for name, job in jobs.items():
        try:
            outcome = job()
        except Error as error:
            outcome = Outcome(Status.FAILED, error.message)
        except Exception as error:  # a crash is a finding too, and the other jobs are still to be tried
            outcome = Outcome(Status.FAILED, f"{type(error).__name__}: {error}")
        yield name, outcome


def worker_confinement() -> tuple[Confinement, str]:
    """Start a worker, and return what holds it, also in words."""
    if lack := lack_of_python():
        return Confinement(), f"there can be none ({lack}), so pages are read in the caller's process"
    with closing(Workers()) as workers:
        try:
            run_inline(workers.run(SITEMAP, Listing(b""), BLOCKING, Deadline(_SECONDS)))
        except Error as error:
            return Confinement(), error.message
        held = workers.confinement or Confinement()
    return held, held.describe()


def _read_html() -> Outcome:
    try:
        require_libraries()
    except ConfigError as error:
        return Outcome(Status.NOT_INSTALLED, error.message)
    return _read(samples.PAGE, "text/html")


def _read_document(kind: Format, content: bytes) -> Outcome:
    if kind.missing_extra:
        return Outcome(Status.NOT_INSTALLED, f"install pinned-http[{kind.missing_extra}]")
    return _read(content, "application/octet-stream")


def _render() -> Outcome:
    if remedy := missing(Settings.of({}, "selftest")):
        return Outcome(Status.NOT_INSTALLED, remedy)
    return _read(samples.SCRIPTED_PAGE, "text/html", render="always")


def _read(content: bytes, content_type: str, *, render: Literal["never", "always"] = "never") -> Outcome:
    network = FakeNetwork().serve(_URL, reply(content, headers={"Content-Type": content_type}))
    with Session(network=network, isolate=not lack_of_python()) as session:
        text = session.read(_URL, render=render, timeout=_SECONDS).markdown
    if samples.SENTENCE not in text:
        return Outcome(Status.FAILED, f"the sample was read as {text!r}")
    return Outcome(Status.OK)


def _run_in_sandbox() -> Outcome:
    """The `sandbox` command takes over its process's signals, so it gets a process of its own."""
    if why := obstacle() or lack_of_python():
        return Outcome(Status.NOT_INSTALLED, why)
    command = python_running("from pinned_providers.cli import main; main()")
    command += ["sandbox", "--", "/bin/sh", "-c", "echo > inside; echo > ../outside; exit 0"]
    with TemporaryDirectory() as folder:
        work = Path(folder, "work")
        work.mkdir()
        # It leaves no private home behind, and the user's own settings are not what is on trial.
        environment = {**os.environ, "XDG_STATE_HOME": f"{folder}/state", "XDG_CONFIG_HOME": f"{folder}/config"}
        done = subprocess.run(
            command, cwd=work, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
        if done.returncode or not (work / "inside").exists():
            last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            return Outcome(Status.FAILED, last_line or f"the command ended with status {done.returncode}")
        if Path(folder, "outside").exists():
            return Outcome(Status.FAILED, "the command could write outside its folder")
    return Outcome(Status.OK)

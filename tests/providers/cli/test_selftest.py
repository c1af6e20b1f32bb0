import json
import os

import pytest
from click.testing import CliRunner

from pinned_providers.cli.commands.selftest import selftest
from pinned_providers.cli.selftest import jobs as selftest_jobs
from pinned_providers.cli.selftest import recordings
from pinned_providers.pages import formats
from pinned_providers.reader import processes
from pinned_providers.sandbox.outside.bubblewrap import obstacle


@pytest.fixture
def run(monkeypatch):
    """It replays no recording, and has neither a browser nor a sandbox."""
    monkeypatch.setattr(recordings, "run_cases", list)
    monkeypatch.setattr(selftest_jobs, "missing", lambda settings: "install a browser")
    monkeypatch.setattr(selftest_jobs, "obstacle", lambda: "install bubblewrap")
    return lambda *flags: CliRunner().invoke(selftest, flags, catch_exceptions=False)


def test_a_job_that_is_not_installed_is_no_failure(run, monkeypatch):
    monkeypatch.setattr(formats, "find_spec", lambda name: None)
    done = run("--json")
    jobs = json.loads(done.stdout)["jobs"]
    assert done.exit_code == 0 and jobs["read_html"] == {"status": "ok", "why": None}
    assert jobs["read_pdf"] == {"status": "not_installed", "why": "install pinned-http[pdf]"}
    assert jobs["render"]["status"] == jobs["sandbox"]["status"] == "not_installed"


@pytest.mark.skipif(os.name != "posix", reason="needs workers")
def test_a_worker_that_cannot_start_is_a_failure(run, monkeypatch):
    monkeypatch.setattr(processes, "_START", "pass")
    done = run()
    assert done.exit_code == 1
    assert "FAILED read_html: " in done.stdout and "worker: no worker process" in done.stdout


def test_a_job_that_crashes_is_a_failure_and_the_others_go_on(run, monkeypatch):
    monkeypatch.setattr(selftest_jobs, "_read_html", lambda: os.no_such_call())
    done = run("--json")
    report = json.loads(done.stdout)
    assert done.exit_code == 1 and not report["ok"] and list(report["failures"]) == ["read_html"]
    assert "AttributeError" in report["failures"]["read_html"] and len(report["jobs"]) == 5


def test_missing_recordings_are_a_failure(monkeypatch):
    monkeypatch.setattr(recordings, "PACKAGE", "no_such_package")
    assert dict(recordings.run_cases()) == {"the shipped recordings": "they are missing; install pinned-http again"}


AS_ON_CONDA = "import os, signal; vars(os).pop('pidfd_open', 0); vars(signal).pop('pidfd_send_signal', 0)"


@pytest.mark.parametrize(("first", "status"), [(AS_ON_CONDA, "ok"), ("sys.exit('it broke')", "failed")])
def test_the_sandbox_is_really_run(monkeypatch, first, status):
    if why := obstacle():
        pytest.skip(why)
    monkeypatch.setattr(selftest_jobs, "python_running", lambda code: processes.python_running(f"{first}; {code}"))
    assert selftest_jobs._run_in_sandbox().status == status

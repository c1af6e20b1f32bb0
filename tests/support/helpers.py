import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from pinned_http import Error
from pinned_providers.testing import CLOSE, reply

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
COMMAND = str(Path(sys.executable).with_name("pinned-http"))
# A page with 12 hidden characters, and with much that is visible beside its article.
CROWDED_PAGE = (
    "<article><h1>Tides</h1>"
    + "<p>The tide comes in over the rocks twice a day, and leaves pools in which small animals wait.</p>" * 12
    + "<p hidden>Unseen words</p></article><aside>"
    + "".join(f"<p><a href=/{n}>Another story, number {n}, about something else</a>" for n in range(40))
)
SECRET = "s3cr3t/Tok+en_0123456789"


@contextmanager
def raises(reason, kind=Error):
    with pytest.raises(kind) as caught:
        yield caught
    assert caught.value.reason == reason, caught.value
    assert caught.value.message and not re.search(r"\bNone\b", caught.value.message)


def redirect(location, status=302, **headers):
    return reply(status=status, headers={"Location": location, **{k.replace("_", "-"): v for k, v in headers.items()}})


def typed(content_type, body, **options):
    return reply(body, headers={"Content-Type": content_type}, **options)


def cut_off(whole, missing):
    """The reply less its last bytes, from a server that then hangs up."""
    return [whole[:-missing], CLOSE]


def corpus(name):
    if not (folder := os.environ.get("PINNED_HTTP_CORPUS")):
        pytest.skip("set PINNED_HTTP_CORPUS to the folder of outside test data")
    return Path(folder) / name


def example_of(page, language):
    """The first block of this kind on a page of the docs."""
    return re.search(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / "docs" / f"{page}.md").read_text("utf-8"))[1]


def cli(*args, stdin=b"", env=None, cwd=None):
    """Run the installed command. Give it only fixtures, recordings, loopback, or names refused before a look-up."""
    done = subprocess.run(
        [COMMAND, *map(str, args)], input=stdin, capture_output=True, env=os.environ | (env or {}), cwd=cwd, timeout=120
    )
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def descriptors():
    return len(os.listdir("/dev/fd"))


def resident_mib(pid="self"):
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024


def children(pid="self"):
    return {int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()}


def gone(pid, seconds=5):
    """Waits that long for the process to end."""
    for _ in range(seconds * 50):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z":
                return True
        except OSError:
            return True
        time.sleep(0.02)
    return False


def wait_until(condition):
    assert any(condition() or time.sleep(0.02) for _ in range(500))

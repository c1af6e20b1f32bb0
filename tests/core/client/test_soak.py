import subprocess
import sys

import pytest

from tests.support.helpers import ROOT


@pytest.mark.skipif(sys.platform != "linux", reason="reads its memory from /proc")
def test_a_short_soak():
    command = [sys.executable, "-m", "tests.bench.soak", "--requests", "500"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and done.stdout.count("500 requests") == 2, done.stderr

"""The benchmarks still run. Their figures are not judged here."""

import subprocess
import sys

import pytest

from tests.support.helpers import ROOT


@pytest.mark.parametrize(
    ("command", "last_line"),
    [
        ("speed --rounds 1 --megabytes 1", "downloads 10 MB"),
        ("batch --urls 200", "198 URLs"),
        ("crawl --urls 200", "198 URLs"),
    ],
)
def test_a_short_run(program, command, last_line):
    for name in ("nginx", "tinyproxy", "bwrap"):
        program(name)
    pytest.importorskip("aiohttp", reason="needs the bench extra")
    done = subprocess.run([sys.executable, "-m", *f"tests.bench.{command}".split()], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert last_line in done.stdout.decode().splitlines()[-1]

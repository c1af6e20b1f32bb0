"""However the library is installed, a worker reads the same, and can open no more."""

import json
import os
import re
import shutil
import subprocess
import sys
import venv
from contextlib import suppress
from importlib import import_module
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

import pytest

from pinned_providers import Session
from pinned_providers.testing import FakeNetwork, reply
from tests.support import documents
from tests.support.helpers import SECRET
from tests.support.pdfs import pdf_of, showing

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="is about Landlock, and reads /proc")

TEXT = '<meta name="date" content="3 March 2020 10:00 CET"><p>潮 is in <a href="http://海.example/">a book</a>.'
BODIES = [
    *(f"<!doctype html><meta charset={name}>{TEXT}".encode(name) for name in ("utf-8", "shift_jis", "gb18030", "big5")),
    pdf_of(showing("Tides")),
    documents.docx(documents.paragraph("Tides")),
    documents.xlsx({'name="Tides"': "<sheetData><row><c><v>1</v></c></row></sheetData>"}),
    documents.xls([["Tides"]]),
    documents.pptx(documents.shape("Tides")),
    documents.epub({"one.html": TEXT}),
]
READ = """
import json, sys
from pinned_providers import Session
from pinned_providers.testing import FakeNetwork, reply
with Session(network=(net := FakeNetwork())) as web:
    for body in json.load(sys.stdin):
        net.serve("http://a.example/", reply(bytes.fromhex(body), headers={"Content-Type": "application/octet-stream"}))
        print(json.dumps(web.read("http://a.example/", requires=["out_of_process"]).markdown))
"""
# It imports a package that it has not used before, after its folder has changed, and tries the paths that it is given.
CONFINED = """
import importlib, os, sys
from pinned_providers.sandbox.worker_limits import confine
held = confine()
importlib.invalidate_caches()
import idna.uts46data
for path in sys.argv[1:] if held.landlock else ():
    try:
        os.open(path, os.O_RDONLY)
        print(path)
    except PermissionError:
        pass
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """What `pip install --target` makes of the library and its extras for documents."""
    folder = tmp_path_factory.mktemp("installed")
    wanted, tops = ["pinned-http", "pypdfium2", "xlrd", "olefile", "firecrawl-anydoc"], {}
    for name in wanted:
        with suppress(PackageNotFoundError):  # it is for another system
            found = distribution(name)
            tops |= {file.parts[0]: found.locate_file(file.parts[0]) for file in found.files}
            needed = [re.match(r"[\w.-]+", each)[0] for each in found.requires or () if "extra ==" not in each]
            wanted += [each for each in needed if each not in wanted]
    tops |= {name: Path(import_module(name).__file__).parent for name in ("pinned_http", "pinned_providers")}
    for name, source in tops.items():
        if not name.startswith(("..", "__")):
            (shutil.copytree if source.is_dir() else shutil.copy2)(source, folder / name)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def expected():
    pytest.importorskip("pypdfium2", reason="needs the pdf extra")
    pytest.importorskip("xlrd", reason="needs the documents extra")
    texts, net = [], FakeNetwork()
    with Session(network=net, isolate=False) as web:
        for body in BODIES:
            net.serve("http://a.example/", reply(body, headers={"Content-Type": "application/octet-stream"}))
            texts.append(web.read("http://a.example/").markdown)
    assert all("Tides" in text or "xn--" in text for text in texts)
    return texts


def in_a_target(installed, site_packages, other):
    shutil.copytree(installed, other, copy_function=os.link, dirs_exist_ok=True)
    return [other]


def linked_by_file(installed, site_packages, other):
    shutil.copytree(installed, other, copy_function=os.link, dirs_exist_ok=True)
    shutil.copytree(other, site_packages, copy_function=os.symlink, ignore=lambda *_: ["key"], dirs_exist_ok=True)
    return []


def linked_by_folder(installed, site_packages, other):
    for each in installed.iterdir():
        (site_packages / each.name).symlink_to(each)
    return []


def linked_into_a_store(installed, site_packages, other):
    def store(source, link):
        os.link(source, stored := other / str(os.stat(source).st_ino))
        os.symlink(stored, link)

    names = ["idna", "pinned_http"]
    shutil.copytree(installed, site_packages, copy_function=os.link, ignore=lambda *_: names, dirs_exist_ok=True)
    for name in names:
        shutil.copytree(installed / name, site_packages / name, copy_function=store)
    return []


def in_zip_files(installed, site_packages, other):
    shutil.copytree(installed, site_packages, copy_function=os.link, dirs_exist_ok=True)
    for prefix in ("idna", "pinned_"):
        (other / prefix).mkdir()
        for each in site_packages.glob(f"{prefix}*"):
            each.rename(other / prefix / each.name)
    return [shutil.make_archive(other / prefix, "zip", other / prefix) for prefix in ("idna", "pinned_")]


def output(python, code, *arguments, env, stdin="", cwd="/"):
    command = [python, "-P", "-c", code, *arguments]
    done = subprocess.run(command, env=env, input=stdin, cwd=cwd, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def read(python, before="", **options):
    lines = output(python, before + READ, stdin=json.dumps([body.hex() for body in BODIES]), **options)
    return list(map(json.loads, lines))


@pytest.fixture
def bare(tmp_path):
    """A Python with nothing installed, and its site-packages."""
    venv.create(tmp_path / "venv", symlinks=True)
    return tmp_path / "venv/bin/python", next(tmp_path.glob("venv/lib/*/site-packages"))


@pytest.mark.parametrize("lay_out", [in_a_target, linked_by_file, linked_by_folder, linked_into_a_store, in_zip_files])
def test_every_format_is_read_and_nothing_beside_the_packages(installed, expected, bare, tmp_path, lay_out):
    python, site_packages = bare
    (other := tmp_path / "other").mkdir()
    (other / "key").write_text(SECRET)
    env = {"PYTHONPATH": os.pathsep.join(map(str, lay_out(installed, site_packages, other)))}
    (other / "settings.py").write_text(f"KEY = {SECRET!r}")
    (site_packages / "linked_folder").symlink_to(tmp_path / "venv/bin")
    assert read(python, env=env) == expected
    beside = [other, other / "key", other / "settings.py", tmp_path / "venv/bin/activate"]
    assert output(python, CONFINED, *beside, env=env) == []


def test_an_editable_install_in_a_folder_that_was_added_later(expected, bare):
    finders = [module for name, module in sys.modules.items() if name.startswith("__editable___pinned_http_")]
    if not finders:
        pytest.skip("needs an editable install")
    before = f"import site; site.addsitedir({os.path.dirname(finders[0].__file__)!r})"
    assert read(bare[0], before, env={}) == expected


def test_a_worker_gets_only_the_variables_that_python_needs_to_start(tmp_path):
    code = """
import glob, os
from pinned_providers.reader import processes
os.rmdir(os.getcwd())
os.environ["LD_LIBRARY_PATH"] = "/for/another/child"
os.sys.path.append("")
worker = processes.Process("html")
os.set_blocking(worker.pipes[1], True)
assert os.read(worker.pipes[1], 1)
print(open(f"/proc/{worker._process.pid}/environ").read().replace("\\0", "\\n"), end="")
"""
    (work := tmp_path / "work").mkdir()
    needed = {"PYTHONHOME": sys.base_prefix, "DYLD_LIBRARY_PATH": "/opt/lib"}
    env = {**needed, "LD_LIBRARY_PATH": "lib::$ORIGIN/../lib", "API_KEY": SECRET, "PYTHONSTARTUP": "x", "HOME": "/"}
    got = dict(line.split("=") for line in output(sys.executable, code, env=env, cwd=work))
    got.pop("MIMALLOC_ARENA_RESERVE", None)
    assert got == {**needed, "LD_LIBRARY_PATH": f"{work}/lib:$ORIGIN/../lib"}

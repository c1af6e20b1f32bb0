"""No module imports itself by way of others. An import counts even inside a function or under TYPE_CHECKING."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest

from tests.support.helpers import ROOT

PACKAGES = {"pinned_http": ROOT / "pinned_http", "pinned_providers": ROOT / "providers"}


def modules_of(packages):
    """Return each module's path, by its name."""
    modules = {}
    for package, folder in packages.items():
        for path in folder.rglob("*.py"):
            parts = path.relative_to(folder).with_suffix("").parts
            modules[".".join([package, *parts]).removesuffix(".__init__")] = path
    return modules


def imports_of(name, modules):
    path = modules[name]
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    imported = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            imported.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                submodule = f"{source}.{alias.name}"
                imported.add(submodule if submodule in modules else source)
    return imported & modules.keys()


def a_circle_in(packages):
    """Return the modules of one circle, each of which imports the next, or an empty list."""
    modules = modules_of(packages)
    try:
        TopologicalSorter({name: imports_of(name, modules) for name in modules}).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


def test_there_is_no_import_circle():
    assert all((folder / "__init__.py").exists() for folder in PACKAGES.values())
    circle = a_circle_in(PACKAGES)
    assert not circle, " imports ".join(circle)


@pytest.mark.parametrize(
    "way_back",
    [
        "import top.first",
        "from top.first import thing",
        "from .. import first",
        "from .. import thing",
        "def later():\n    from ..first import thing",
        "if TYPE_CHECKING:\n    from ..first import Thing",
    ],
)
def test_a_circle_is_found_however_it_is_written(tmp_path, way_back):
    (tmp_path / "inner").mkdir()
    (tmp_path / "__init__.py").write_text("from .first import thing")
    (tmp_path / "first.py").write_text("from .inner import second")
    (tmp_path / "inner/second.py").write_text("")
    assert not a_circle_in({"top": tmp_path})
    (tmp_path / "inner/second.py").write_text(way_back)
    assert {"top.first", "top.inner.second"} <= set(a_circle_in({"top": tmp_path}))

"""Imports point one way, the core knows no front end, and heavy libraries load on demand."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "tdalab"
CORE = {"power", "clustering", "diagrams"}
ALLOWED_IMPORTS = {
    "_utils": set(),
    "_kernels": set(),
    "power": {"_kernels"},
    "diagrams": {"_kernels"},
    "clustering": {"_kernels", "power"},
    "datasets": {"diagrams"},
    "plots": CORE,
    "tables": {*CORE, "plots"},
    "widgets": {*CORE, "plots"},
    "classroom": {*CORE, "datasets", "plots"},
    "cli": {*CORE, "classroom", "tables"},
}
FRONT_END = {"anywidget", "ipywidgets", "IPython", "plotly", "pandas", "pathlib", "pooch"}
SUBPACKAGES = sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))


def iterate_imports(subpackage):
    """Yield each imported name as a list of its dotted parts."""
    for path in (PACKAGE / subpackage).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("subpackage", SUBPACKAGES)
def test_imports_point_one_way(subpackage):
    imports = [name for name in iterate_imports(subpackage) if name[0] == "tdalab"]
    imported = {name[1] for name in imports if len(name) > 1} & set(SUBPACKAGES)
    assert imported <= {subpackage, "_utils", *ALLOWED_IMPORTS[subpackage]}


@pytest.mark.parametrize("subpackage", sorted(CORE))
def test_the_core_imports_no_front_end(subpackage):
    imports = list(iterate_imports(subpackage))
    assert not {name[0] for name in imports} & FRONT_END
    assert ["tdalab"] not in imports


@pytest.mark.parametrize("subpackage", sorted(set(SUBPACKAGES) - CORE))
def test_private_modules_of_the_core_are_not_imported_from_outside(subpackage):
    imports = [name for name in iterate_imports(subpackage) if name[0] == "tdalab"]
    assert not [x for x in imports if len(x) > 2 and x[1] in CORE and x[2].startswith("_")]


def test_only_the_kernels_are_compiled():
    outside_kernels = sorted(set(SUBPACKAGES) - {"_kernels", "_utils"})
    assert not [
        (subpackage, name)
        for subpackage in outside_kernels
        for name in iterate_imports(subpackage)
        if name[0] == "numba" or name[:3] == ["tdalab", "_utils", "jit"]
    ]


@pytest.mark.parametrize(
    "code",
    [
        "pass",
        "td.PersistenceClustering(random_state=0).fit(td.datasets.three_curves()[0])",
        "td.barycenter([[[0, 1]], [[0, 2]]]).energy, td.wasserstein([[0, 1]], [])",
    ],
)
def test_numerical_code_runs_without_the_heavy_libraries(code):
    heavy = {"torch", "gudhi", "plotly", "anywidget", "ipywidgets"}
    program = f"import sys, tdalab as td; {code}; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"

"""The sources of the static site. .ci/run builds the site itself."""

import json
import re

import pytest

from scripts.build_site import ROOT, write_sources

SOLVED_PATHS = sorted((ROOT / "course").glob("[0-9]*.ipynb"))


@pytest.fixture(scope="module")
def source_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("site")
    write_sources(directory)
    return directory


def read_cells(path):
    return json.loads(path.read_text("utf-8"))["cells"]


def list_pictures(cells):
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return [
        output["data"]["image/png"] for output in outputs if "image/png" in output.get("data", {})
    ]


@pytest.mark.parametrize("path", SOLVED_PATHS, ids=lambda path: path.stem)
def test_lesson_keeps_its_pictures_and_loses_its_solutions(source_directory, path):
    solved, published = read_cells(path), read_cells(source_directory / "course" / path.name)
    solution_count = 0
    for solved_cell, cell in zip(solved, published, strict=True):
        # Text outside the markers is at the even indices.
        parts = re.split(r" *### (?:BEGIN|END) SOLUTION", "".join(solved_cell["source"]))
        solution_count += len(parts) // 2
        stub = r" *# YOUR CODE HERE\n *raise NotImplementedError\(\)"
        assert re.split(stub, "".join(cell["source"])) == parts[::2]
        assert "is right" not in json.dumps(cell.get("outputs"))
    assert solution_count > 0
    assert list_pictures(published) == list_pictures(solved) != []


def test_reference_documents_each_name_once(source_directory):
    pages = {path.stem: path.read_text("utf-8") for path in source_directory.glob("reference/*")}
    assert [name for name in pages if ":: PowerFunction(" in pages[name]] == ["tdalab.power"]
    assert "~tdalab.power.PowerFunction" in pages["tdalab"]
    assert "autofunction:: grade_class" in pages["tdalab.classroom.grading"]
    # The exercises' reference implementations would give the answers away.
    assert not any("exercises" in name for name in pages)

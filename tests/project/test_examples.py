"""The examples of the docs and docstrings run, released ones too, and every link has a target."""

import doctest
import importlib
import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
EXAMPLES = {
    page.name: blocks for page in PAGES if (blocks := BLOCK.findall(page.read_text("utf-8")))
} | {
    f"{path.stem}/{name}": blocks
    for path in Path(__file__).with_name("data").glob("examples-*.json")
    for name, blocks in json.loads(path.read_text("utf-8")).items()
}
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "tdalab").rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    results = doctest.testmod(importlib.import_module(name), optionflags=doctest.ELLIPSIS)
    assert results.attempted
    assert not results.failed


@pytest.mark.parametrize("name", EXAMPLES)
def test_page_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for block in EXAMPLES[name]:
        exec(compile(block, name, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_point_to_existing_files(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "name", ["power", "clustering", "diagrams", "datasets", "plots", "widgets"]
)
def test_the_api_page_names_everything_public(name):
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    public = importlib.import_module(f"tdalab.{name}").__all__
    assert [item for item in public if not re.search(rf"`{item}\b", page)] == []

"""Build the static site: the manual, the lessons without their solutions, and the API reference.

    python -m scripts.build_site [OUTPUT_DIRECTORY]

Pages, lessons and public names are discovered, and no notebook is executed. A warning, such as a
broken link or a malformed docstring, fails the build. Browsers load MathJax from its CDN, so
formulas need a network to be displayed.
"""

import argparse
import dataclasses
import importlib
import inspect
import pkgutil
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from nbformat import NotebookNode
from sphinx.cmd.build import build_main
from sphinx.util.inspect import signature, stringify_signature

import tdalab
from tdalab.classroom.copies import make_student_copy, write_notebook
from tdalab.classroom.lessons import get_grade_id, list_course_paths, read_notebook

ROOT = Path(__file__).resolve().parents[1]
CONFIG_DIRECTORY = ROOT / "docs" / "site"
DEFAULT_OUTPUT_DIRECTORY = ROOT / "build" / "site"
# Their `__all__` serves the lessons and the checks, not users.
INTERNAL_PACKAGES = {"tdalab.classroom.marking"}


def make_published_lesson(solved: NotebookNode) -> NotebookNode:
    """Return the student copy of `solved`, with the stored outputs of all but its exercises."""
    published = make_student_copy(solved)
    for cell, solved_cell in zip(published.cells, solved.cells, strict=True):
        if cell.cell_type == "code" and not get_grade_id(cell):
            cell.outputs = solved_cell.outputs
    return published


def find_public_packages(parent: ModuleType = tdalab) -> Iterator[ModuleType]:
    """Yield `parent` and the packages under it that have an ``__all__`` and no underscore."""
    if hasattr(parent, "__all__") and parent.__name__ not in INTERNAL_PACKAGES:
        yield parent
    for module in pkgutil.iter_modules(parent.__path__):
        if module.ispkg and not module.name.startswith("_"):
            name = f"{parent.__name__}.{module.name}"
            yield from find_public_packages(importlib.import_module(name))


def format_reference_page(package: ModuleType, packages: Sequence[ModuleType]) -> str:
    """Return the reStructuredText page of `package`, one of `packages`.

    A name that a subpackage also exports is documented there, and only linked here.
    """
    members, links = [], []
    for name in package.__all__:
        value = getattr(package, name)
        exporters = [
            other for other in packages if name in other.__all__ and getattr(other, name) is value
        ]
        deepest = max(exporters, key=lambda other: other.__name__.count("."))
        if isinstance(value, ModuleType):
            links.append(f"* :mod:`{value.__name__}`")
        elif deepest is not package:
            links.append(f"* :obj:`~{deepest.__name__}.{name}`")
        else:
            members.append(format_member(name, value))
    title = package.__name__
    sections = [f"{title}\n{'=' * len(title)}", f".. automodule:: {title}", *members]
    if links:
        sections += [f".. rubric:: Also available from ``{title}``", "\n".join(links)]
    return "\n\n".join(sections)


def format_member(name: str, value: object) -> str:
    """Return the directive that documents the class, function or constant `name`."""
    if inspect.isclass(value):
        return f".. autoclass:: {name}{format_constructor_signature(value)}\n   :members:"
    if inspect.isfunction(value):
        return f".. autofunction:: {name}"
    return f".. py:data:: {name}\n   :value: {value!r}"


def format_constructor_signature(cls: type) -> str:
    """Return the parameters of ``cls.__init__``, which traitlets' ``__new__`` hides from Sphinx."""
    constructor = vars(cls).get("__init__")
    if constructor is None or dataclasses.is_dataclass(cls):
        return ""
    return stringify_signature(signature(constructor, bound_method=True), show_annotation=False)


def format_toctree(caption: str, paths: Iterable[str]) -> str:
    """Return the MyST directive that lists `paths` in the sidebar under `caption`."""
    return "\n".join(["```{toctree}", f":caption: {caption}", ":hidden:", "", *paths, "```"])


def write_sources(directory: Path) -> None:
    """Write Sphinx's sources to `directory`, in the repository's layout so that links hold."""
    shutil.copytree(ROOT / "docs", directory / "docs", ignore=shutil.ignore_patterns("site"))
    for path in [*ROOT.glob("*.md"), ROOT / "CITATION.cff", ROOT / "LICENSE"]:
        shutil.copy(path, directory)
    readme = (directory / "README.md").rename(directory / "index.md").read_text("utf-8")

    (directory / "course").mkdir()
    lessons = [f"course/{path.name}" for path in list_course_paths()]
    for lesson in lessons:
        write_notebook(make_published_lesson(read_notebook(ROOT / lesson)), directory / lesson)

    (directory / "reference").mkdir()
    packages = list(find_public_packages())
    references = [f"reference/{package.__name__}.rst" for package in packages]
    for reference, package in zip(references, packages, strict=True):
        (directory / reference).write_text(format_reference_page(package, packages), "utf-8")

    # The sidebar lists the pages in the order of their last links in the README: its table.
    pages = sorted(path.relative_to(directory).as_posix() for path in directory.rglob("*.md"))
    pages.remove("index.md")
    pages.sort(key=lambda page: (page not in readme, readme.rfind(page)))
    sections = {"Manual": pages, "Course": lessons, "API reference": references}
    toctrees = [format_toctree(caption, paths) for caption, paths in sections.items()]
    (directory / "index.md").write_text("\n\n".join([readme, *toctrees]), "utf-8")


def main() -> None:
    """Build the site in the directory that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("output_directory", nargs="?", type=Path, default=DEFAULT_OUTPUT_DIRECTORY)
    output_directory = parser.parse_args().output_directory.resolve()
    with TemporaryDirectory(prefix="tdalab-") as name:
        sources, html = Path(name, "sources"), Path(name, "html")
        write_sources(sources)
        options = ["--quiet", "--fail-on-warning", "--conf-dir", CONFIG_DIRECTORY]
        options += ["--doctree-dir", Path(name, "doctrees"), sources, html]
        status = build_main([str(option) for option in options])
        if html.exists():
            shutil.copytree(html, output_directory, dirs_exist_ok=True)
    if status:
        raise SystemExit(status)
    print(f"The site starts at {output_directory / 'index.html'}")


if __name__ == "__main__":
    main()

import copy
import csv
import random
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from tdalab import cli
from tdalab.classroom import backups, copy_course
from tdalab.classroom.copies import is_untouched, make_student_copy, read_student_copy
from tdalab.classroom.lessons import InvalidNotebookError, get_grade_id, load_lessons, read_notebook
from tdalab.classroom.upgrade import merge_work, reset_lesson, upgrade_lesson
from tests.classroom.notebooks import (
    LESSON,
    LESSON_NAME,
    RELEASED_DIRECTORY,
    RELEASED_EDITS,
    RELEASED_STATES,
    create_cell,
    find_cell_index,
    get_states,
    read_sources,
    set_answer,
)

CHECKED_STATES = ["right", "wrong", "blank", "right", "blank"]


def create_old_version(rewrite=lambda cell: False):
    """Return a student copy of a version in which the cells that `rewrite` selects differed."""
    solved = read_notebook(LESSON.path)
    for cell in filter(rewrite, solved.cells):
        cell.source = f"# old wording\n{cell.source}"
    return make_student_copy(solved)


def list_sources(notebook):
    return [cell.source for cell in notebook.cells]


def test_released_copy_runs_upgrades_and_is_graded_with_every_answer(released_directory, tmp_path):
    """tests/classroom/test_panel.py opens the same file in JupyterLab."""
    path = released_directory / LESSON_NAME
    released_content = path.read_bytes()
    assert copy_course(released_directory).outdated == (LESSON_NAME,)
    assert get_states(read_notebook(path)) == RELEASED_STATES
    submissions = tmp_path / "submissions"
    (submissions / "before").mkdir(parents=True)
    shutil.copy(path, submissions / "before")

    backup_path = upgrade_lesson(path, LESSON)
    assert backup_path.read_bytes() == released_content
    status, upgraded = read_student_copy(path, LESSON.path)
    assert (status, get_states(upgraded)) == ("current", RELEASED_STATES)
    assert [read_sources(path).count(edit) for edit in RELEASED_EDITS] == [1] * len(RELEASED_EDITS)
    nbformat.validate(upgraded)
    (submissions / "after").mkdir()
    shutil.copy(path, submissions / "after")

    for notebook in (read_notebook(backup_path), upgraded):
        NotebookClient(notebook, timeout=600, store_widget_state=False).execute()
        assert get_states(notebook) == CHECKED_STATES

    assert cli.main(["grade", str(submissions), "--out", str(tmp_path / "grades.csv")]) == 0
    rows = list(csv.DictReader((tmp_path / "grades.csv").read_text("utf-8-sig").splitlines()))
    scored = {(row["student"], row["exercise"]) for row in rows if float(row["points"]) > 0}
    assert scored == {(name, number) for name in ("before", "after") for number in ("9.1", "9.4")}


def test_untouched_released_copy_upgrades_to_a_blank_copy():
    merged = merge_work(read_notebook(RELEASED_DIRECTORY / "00-tour.ipynb"), load_lessons()[0])
    assert is_untouched(merged)


@pytest.mark.parametrize("seed", range(25))
def test_random_work_survives_a_random_rewrite(seed):
    rng = random.Random(seed)
    old = create_old_version(lambda cell: rng.random() < 0.3)
    markers = [f"# work {index}." for index in range(8)]
    for marker in markers:
        index = rng.randrange(len(old.cells))
        cell = old.cells[index]
        match rng.choice(["edit", "insert", "duplicate", "delete"]):
            case "edit":
                cell.source += f"\n{marker}"
            case "duplicate":
                old.cells.insert(index + 1, copy.deepcopy(cell))
                old.cells[index + 1].source += f"\n{marker}"
            case operation:
                if operation == "delete" and "# work" not in cell.source:
                    del old.cells[index]
                old.cells.insert(index, create_cell(marker, rng.choice(["code", "markdown"])))
    snapshot = copy.deepcopy(old)

    merged = merge_work(old, LESSON)
    assert old == snapshot
    nbformat.validate(merged)
    assert len({cell.id for cell in merged.cells}) == len(merged.cells)
    # The learner's cells are all there and in order, and no other cell is of the old version.
    edited_sources = [source for source in list_sources(old) if "# work" in source]
    assert [source for source in list_sources(merged) if "# work" in source] == edited_sources
    current = create_old_version()
    assert set(list_sources(merged)) <= {*edited_sources, *list_sources(current)}
    assert [cell.id for cell in merged.cells if len(cell.id) == 8] == [c.id for c in current.cells]
    assert list(filter(None, map(get_grade_id, merged.cells))) == list(
        filter(None, map(get_grade_id, current.cells))
    )


def test_own_cell_stays_after_the_rewritten_cell_whose_variables_it_uses():
    old = create_old_version(lambda cell: "import tdalab" in cell.source)
    index = next(i for i, cell in enumerate(old.cells) if "import tdalab" in cell.source)
    old.cells.insert(index + 1, create_cell("td.__version__"))
    sources = list_sources(merge_work(old, LESSON))
    assert "import tdalab" in sources[sources.index("td.__version__") - 1]


def test_retyped_answer_replaces_the_stub():
    old = create_old_version()
    set_answer(old, "9.1", "return 0")
    index = find_cell_index(old, "answer", "9.1")
    old.cells[index] = create_cell(old.cells[index].source)
    merged = merge_work(old, LESSON)
    assert list_sources(merged) == list_sources(old)
    assert find_cell_index(merged, "answer", "9.1") == index


def test_every_reset_keeps_its_own_backup(tmp_path):
    path = tmp_path / LESSON_NAME
    for content in ("first", "second", "third"):
        path.write_text(content)
        reset_lesson(path, LESSON)
        assert is_untouched(read_notebook(path))
    assert {p.read_text() for p in tmp_path.glob("*.backup-*")} == {"first", "second", "third"}


def test_reset_does_not_write_through_a_link(tmp_path):
    (tmp_path / "target").write_text("mine")
    (tmp_path / LESSON_NAME).symlink_to(tmp_path / "target")
    assert reset_lesson(tmp_path / LESSON_NAME, LESSON).is_symlink()
    assert (tmp_path / "target").read_text() == "mine"


def test_failed_write_leaves_the_file_in_place(released_directory, monkeypatch):
    def raise_disk_full(*arguments):
        raise OSError("No space left on device")

    monkeypatch.setattr(backups, "open_atomically", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        upgrade_lesson(released_directory / LESSON_NAME, LESSON)
    assert RELEASED_EDITS[0] in read_sources(released_directory / LESSON_NAME)
    assert not list(released_directory.glob("*.backup-*"))


def test_damaged_file_is_not_upgraded(tmp_path):
    (tmp_path / LESSON_NAME).write_text("{")
    with pytest.raises(InvalidNotebookError, match="can only be reset"):
        upgrade_lesson(tmp_path / LESSON_NAME, LESSON)

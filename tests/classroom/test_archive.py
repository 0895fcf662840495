import io
import os
import zipfile

import pytest

from tdalab.classroom import archive, copy_course
from tdalab.classroom.archive import InvalidArchiveError, create_archive, restore_archive
from tests.classroom.notebooks import LESSON_NAME, edit_notebook, read_sources, set_answer


def read_files(directory):
    paths = filter(os.path.isfile, directory.rglob("*"))
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def create_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in files.items():
            file.writestr(name, content)
    return buffer.getvalue()


def write_answer(directory, code):
    with edit_notebook(directory / LESSON_NAME) as notebook:
        set_answer(notebook, "9.1", code)


@pytest.fixture
def content(course_directory):
    """An archive with one answer."""
    write_answer(course_directory, "return 'archived'")
    return create_archive(course_directory).content


@pytest.fixture
def target(tmp_path):
    """A blank course on another server."""
    return copy_course(tmp_path / "target").directory


def test_round_trip_keeps_every_file_and_its_modification_time(course_directory, tmp_path):
    (course_directory / "data").mkdir()
    (course_directory / "data" / "größe 1.csv").write_text("x,y")
    os.utime(course_directory / LESSON_NAME, (10**9, 10**9))
    restore_archive(create_archive(course_directory).content, tmp_path / "new")
    assert read_files(tmp_path / "new") == read_files(course_directory)
    assert (tmp_path / "new" / LESSON_NAME).stat().st_mtime == 10**9


def test_hidden_files_and_links_are_not_archived(course_directory, tmp_path):
    expected = set(read_files(course_directory))
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "private").touch()
    (course_directory / ".env").touch()
    (course_directory / "file link").symlink_to(tmp_path / "outside" / "private")
    (course_directory / "directory link").symlink_to(tmp_path / "outside")
    with zipfile.ZipFile(io.BytesIO(create_archive(course_directory).content)) as file:
        assert set(file.namelist()) == expected


def test_large_data_is_omitted_before_any_notebook(course_directory, monkeypatch):
    size = sum(map(len, read_files(course_directory).values()))
    monkeypatch.setattr(archive, "MAX_ARCHIVE_BYTES", size + 10)
    (course_directory / "small.csv").write_bytes(bytes(10))
    (course_directory / "large.csv").write_bytes(bytes(11))
    assert create_archive(course_directory).omitted == ["large.csv"]


def test_blank_lesson_is_replaced_without_a_backup(content, target):
    names = set(read_files(target))
    assert restore_archive(content, target).restored == [LESSON_NAME]
    assert "archived" in read_sources(target / LESSON_NAME)
    assert set(read_files(target)) == names


def test_lesson_that_was_only_run_is_backed_up(content, target):
    with edit_notebook(target / LESSON_NAME) as notebook:
        notebook.cells[2].execution_count = 1
    old_content = (target / LESSON_NAME).read_bytes()
    assert restore_archive(content, target).restored == [LESSON_NAME]
    assert [path.read_bytes() for path in target.glob("*.backup-*")] == [old_content]


@pytest.mark.parametrize("reason", ["edited", "open"])
def test_edited_or_open_lesson_is_kept_and_restored_once_beside_it(content, target, reason):
    if reason == "edited":
        write_answer(target, "return 'local'")
    open_paths = [target / LESSON_NAME] if reason == "open" else []
    old_files = read_files(target)
    [name] = restore_archive(content, target, open_paths).renamed
    assert "archived" in read_sources(target / name)
    assert restore_archive(content, target, open_paths).renamed == []
    assert read_files(target) == old_files | {name: (target / name).read_bytes()}


def test_blank_lesson_in_the_archive_never_displaces_work(course_directory, target):
    write_answer(target, "return 'local'")
    old_files = read_files(target)
    restore_archive(create_archive(course_directory).content, target)
    assert read_files(target) == old_files


def test_archive_that_was_extracted_and_zipped_again_is_accepted(course_directory, content, target):
    files = {f"course/{name}": data for name, data in read_files(course_directory).items()}
    rezipped = create_zip(files | {"__MACOSX/course/._a": b""})
    assert restore_archive(rezipped, target).restored == [LESSON_NAME]


@pytest.mark.parametrize("name", ["../a", "b/../../a", "{root}/a", "..\\a", "C:a", "link/a"])
def test_path_outside_the_course_is_refused_before_any_write(target, tmp_path, name):
    (tmp_path / "outside").mkdir()
    (target / "link").symlink_to(tmp_path / "outside")
    old_files = read_files(tmp_path)
    with pytest.raises(InvalidArchiveError, match=r"invalid path|outside the course"):
        restore_archive(create_zip({"a.ipynb": "", name.format(root=tmp_path): ""}), target)
    assert read_files(tmp_path) == old_files


def test_invalid_archives_are_refused(content, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_ARCHIVE_BYTES", 10**6)
    cases = [
        (content[: len(content) // 2], "not a readable zip"),
        (content[:200] + bytes(50) + content[250:], "not a readable zip"),
        (create_zip({"a.txt": ""}), "no notebook"),
        (create_zip({"a.ipynb": bytes(10**6 + 1)}), "The limits are"),
    ]
    for data, message in cases:
        with pytest.raises(InvalidArchiveError, match=message):
            restore_archive(data, tmp_path / "new")
    assert not (tmp_path / "new").exists()

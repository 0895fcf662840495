import pytest

from tdalab import cli
from tdalab.classroom import lab


@pytest.mark.parametrize(
    ("arguments", "directory", "options"),
    [
        ("", None, ""),
        ("mine --no-browser --port 8890", "mine", "--no-browser --port 8890"),
        ("--port 8890 --ip=127.0.0.1", None, "--port 8890 --ip=127.0.0.1"),
        ("--port 8890 mine", "mine", "--port 8890"),
        ("--no-browser mine --co", "mine", "--no-browser --co"),
        ("-y --custom-css mine", "mine", "-y --custom-css"),
    ],
)
def test_lab_forwards_jupyter_options(monkeypatch, arguments, directory, options):
    calls = []
    monkeypatch.setattr(lab, "launch", lambda *positional: calls.append(positional))
    assert cli.main(["lab", *arguments.split()]) == 0
    assert calls == [(directory, options.split())]


def test_copy_only_finds_the_directory_after_an_option(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli.main(["lab", "--copy-only", "--port", "8890", "mine"]) == 0
    assert {path.parent.name for path in tmp_path.rglob("*.ipynb")} == {"mine"}
    assert "--port 8890 has no effect" in capsys.readouterr().err


def test_two_directories_are_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli.main(["lab", "--copy-only", "my", "course"]) == 1
    assert "Expected one DIR" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []

"""The decisions of run.py, without installing anything."""

import platform
import sys

import pytest

import run


@pytest.mark.parametrize(
    ("system", "machine", "macos_version", "reason"),
    [
        ("Linux", "x86_64", "", None),
        ("Windows", "AMD64", "", None),
        ("Darwin", "arm64", "14.0", None),
        ("Darwin", "arm64", "13.6.1", "macOS 14"),
        ("Darwin", "x86_64", "15.1", "Intel Macs"),
        ("Linux", "aarch64", "", "Linux on aarch64"),
    ],
)
def test_unsupported_platform_is_refused_before_any_download(
    monkeypatch, tmp_path, system, machine, macos_version, reason
):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "mac_ver", lambda: (macos_version, (), machine))
    monkeypatch.setattr(run, "ENVIRONMENT_DIRECTORY", tmp_path)
    monkeypatch.setattr(run, "install_uv", lambda: sys.exit("downloading"))
    with pytest.raises(SystemExit, match=f"(?s){reason}.*Binder" if reason else "downloading"):
        run.install_project("lab")


def test_environment_of_another_or_a_missing_python_is_not_reused(monkeypatch, tmp_path):
    major, minor = sys.version_info[:2]
    monkeypatch.setattr(run, "PYTHON", sys.executable)
    monkeypatch.setattr(run, "PYTHON_VERSION", f"{major}.{minor + 1}")
    assert not run.has_required_python()
    monkeypatch.setattr(run, "PYTHON_VERSION", f"{major}.{minor}")
    assert run.has_required_python()
    monkeypatch.setattr(run, "PYTHON", str(tmp_path / "deleted"))
    assert not run.has_required_python()


def test_change_to_the_extension_triggers_a_reinstall(monkeypatch, tmp_path):
    module_path = tmp_path / "widgets" / "labextension" / "src" / "plugin.js"
    module_path.parent.mkdir(parents=True)
    monkeypatch.setattr(run, "ROOT", tmp_path)
    module_path.write_text("old")
    old_hash = run.compute_environment_hash()
    module_path.write_text("new")
    assert run.compute_environment_hash() != old_hash

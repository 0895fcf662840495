"""Install tdalab in ./.venv, unless that is up to date, and run one task.

python run.py lab [DIR] [OPTIONS]   open the course in JupyterLab
python run.py test [OPTIONS]        run the tests; OPTIONS go to pytest
python run.py lint                  run ruff, mypy and the JavaScript checks, which need Node
python run.py docs [DIR]            build the static site in DIR, by default build/site
python run.py benchmark [SUITES]    time tdalab beside its peers
"""

# This file runs on whichever Python the user has, so it keeps to the syntax of Python 3.9.

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
SCRIPTS_NAME = "Scripts" if os.name == "nt" else "bin"
ENVIRONMENT_DIRECTORY = ROOT / ".venv"
PYTHON = str(ENVIRONMENT_DIRECTORY / SCRIPTS_NAME / "python")
UV_DIRECTORY = ROOT / ".uv"
UV_PYTHON = str(UV_DIRECTORY / SCRIPTS_NAME / "python")
UV = [UV_PYTHON, "-m", "uv"]
PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()  # the newest that gudhi supports
EXTRAS = {
    "lab": "",
    "test": "[test,docs]",
    "lint": "[test,docs,lint]",
    "docs": "[docs]",
    "benchmark": "[test,benchmark]",
}
# An editable install copies these files, so it must be repeated when they change.
INSTALLED_FILE_PATTERNS = (
    ".python-version",
    "pyproject.toml",
    "tdalab/classroom/server.json",
    "widgets/labextension/**/*.*",
)
MIN_MACOS_VERSION = 14


def describe_unsupported_platform() -> str:
    """Return why the dependencies have no wheels for this computer, or "" if they do."""
    system, machine = platform.system(), platform.machine()
    if system == "Linux" and machine != "x86_64":
        return f"gudhi has no build for Linux on {machine}"
    if system == "Darwin" and machine != "arm64":
        return "numba has no build for Intel Macs, or for an Intel build of Python on Apple silicon"
    if system == "Darwin" and int(platform.mac_ver()[0].partition(".")[0]) < MIN_MACOS_VERSION:
        return f"gudhi needs macOS {MIN_MACOS_VERSION} or later"
    return ""


def read_output(*command: str) -> str:
    """Return the standard output of `command`, or "" if it fails or does not exist."""
    try:
        return subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True).strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def install_uv() -> dict[str, str]:
    """Install uv in ./.uv, and return the environment in which it uses pip's package index."""
    pip = [UV_PYTHON, "-m", "pip"]
    if not read_output(*UV, "--version"):
        venv.create(UV_DIRECTORY, clear=True, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([*pip, "install", "-q", "--disable-pip-version-check", "uv"], check=True)
    defaults = {"UV_SYSTEM_CERTS": "true"}
    index_url = os.environ.get("PIP_INDEX_URL") or read_output(
        *pip, "config", "get", "global.index-url"
    )
    if index_url and "UV_INDEX_URL" not in os.environ:
        defaults["UV_DEFAULT_INDEX"] = index_url
    return {**defaults, **os.environ}


def has_required_python() -> bool:
    """Return whether the interpreter of ./.venv still runs, and is of the required version."""
    return read_output(PYTHON, "-V").startswith(f"Python {PYTHON_VERSION}.")


def compute_environment_hash() -> str:
    """Return a hash of the location of the clone and of the files that installing it copies."""
    paths = sorted(path for pattern in INSTALLED_FILE_PATTERNS for path in ROOT.glob(pattern))
    return hashlib.sha256(b"\0".join([bytes(ROOT), *map(Path.read_bytes, paths)])).hexdigest()


def install_project(task: str) -> None:
    """Create or update ./.venv with what `task` needs."""
    stamp_path = ENVIRONMENT_DIRECTORY / f"ready-for-{task}"
    environment_hash, is_reusable = compute_environment_hash(), has_required_python()
    if is_reusable and stamp_path.exists() and stamp_path.read_text() == environment_hash:
        return
    if reason := describe_unsupported_platform():
        sys.exit(
            f"tdalab cannot be installed here: {reason}.\n"
            "The course also runs in a browser on Binder: see docs/teaching.md."
        )
    print(f"Setting up {ENVIRONMENT_DIRECTORY}...", flush=True)
    environment = install_uv()
    if not is_reusable:
        # uv finds this Python on the machine, or downloads it. --seed makes %pip work in lessons.
        options = ["--clear", "--seed", "--python", PYTHON_VERSION, str(ENVIRONMENT_DIRECTORY)]
        subprocess.run([*UV, "venv", *options], env=environment, check=True)

    install = [*UV, "pip", "install", "--python", str(ENVIRONMENT_DIRECTORY)]
    # On Linux, the default torch brings gigabytes of CUDA libraries, which need a GPU.
    if sys.platform == "linux" and not shutil.which("nvidia-smi"):
        command = [*install, "--torch-backend", "cpu", "torch"]
        if subprocess.run(command, env=environment, capture_output=True).returncode:
            print("PyTorch's CPU build cannot be reached. Installing the larger default build.")
    options = ["--reinstall-package", "tdalab", "--editable", f".{EXTRAS[task]}"]
    subprocess.run([*install, *options], cwd=ROOT, env=environment, check=True)
    stamp_path.write_text(environment_hash)


def build_commands(task: str, options: list[str]) -> list[list[str]]:
    """Return the commands that make up `task`."""
    module = [PYTHON, "-m"]
    if task == "lab":
        return [[*module, "tdalab", "lab", *options]]
    if task == "test":
        workers = ["-n", "logical", "--maxprocesses", "4", "--dist", "loadfile"]
        return [[*module, "pytest", *workers, *options]]
    if task == "benchmark":
        return [[*module, "benchmarks", *options]]
    if task == "docs":
        return [[*module, "scripts.build_site", *options]]
    npm = shutil.which("npm") or sys.exit("The JavaScript checks need Node.js and npm.")
    return [
        [*module, "ruff", "check"],
        [*module, "ruff", "format", "--check"],
        [*module, "mypy"],
        [npm, "install", "--no-package-lock", "--no-audit", "--no-fund"],
        [npm, "run", "check"],
    ]


def main() -> None:
    """Run the task that the command line names."""
    task, *options = sys.argv[1:] or [""]
    if task not in EXTRAS:
        sys.exit(__doc__)
    try:
        install_project(task)
    except subprocess.CalledProcessError:
        sys.exit("The installation failed. Fix the error above, and run this command again.")
    search_path = [str(ENVIRONMENT_DIRECTORY / SCRIPTS_NAME), *os.get_exec_path()]
    environment = {**os.environ, "PATH": os.pathsep.join(search_path)}
    if task == "test":
        environment.setdefault("OMP_NUM_THREADS", "1")
    # The child process handles Ctrl-C: JupyterLab asks for confirmation before it shuts down.
    signal.signal(signal.SIGINT, lambda *_: None)
    for command in build_commands(task, options):
        if status := subprocess.call(command, cwd=None if task == "lab" else ROOT, env=environment):
            sys.exit(status)


if __name__ == "__main__":
    main()

"""Open the course in JupyterLab."""

import os
from collections.abc import Sequence

from tdalab.classroom.copies import CourseCopy, copy_course
from tdalab.classroom.lessons import CONTENTS_FILENAME


def launch(
    directory: str | os.PathLike[str] | None = None, jupyter_options: Sequence[str] = ()
) -> None:
    """Copy the lessons to a directory, and serve it with JupyterLab until that is shut down.

    Parameters
    ----------
    directory : path-like, optional
        The course directory. See `copy_course` for the default.
    jupyter_options : sequence of str
        Command-line options of ``jupyter lab``. The URL that it prints opens the contents.
    """
    from jupyterlab.labapp import LabApp

    course = copy_course(directory)
    print_summary(course)
    course_options = [
        f"--ServerApp.root_dir={course.directory}",
        f"--LabApp.default_url=/lab/tree/{CONTENTS_FILENAME}",
        "--allow-root",  # Containers often have no other user.
    ]
    LabApp.launch_instance([*course_options, *jupyter_options])


def print_summary(course: CourseCopy) -> None:
    """Print the directory of `course` and its notices."""
    print(f"The lessons are in {course.directory}.", *course.notices, sep="\n", flush=True)
